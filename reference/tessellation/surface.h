// The surfaces that can be tessellated, and the points on them.
#pragma once

#include "reference/tessellation/tessellation.h"

// Generates or reads the surface, and says where it is best seen from.
bool surface_load(const struct tessellation_params *params, const struct cache *cache,
                  struct surface *surface, struct viewpoint *viewpoint, struct error *error);
void surface_release(struct surface *surface);

// Both leave the boxes to surface_load.
void landscape_generate(int grid, uint32_t seed, const struct cache *cache,
                        struct surface *surface);
void city_generate(int grid, uint32_t seed, struct surface *surface);

// The position on an edge depends on that edge's control points and texels alone, and not on the
// direction of travel, so that neighbours agree in every bit.
struct mesh_vertex surface_evaluate(const struct surface *surface, uint32_t patch, float u,
                                    float v);
