// The reference's density of `terrain`. A point is in voxels, and within the rays' border.
#pragma once

#include "reference/terrain/terrain.h"

// Fills in the shape, the random volume and, for source=volume, the baked one.
void terrain_create_field(const struct terrain_params *params, struct terrain_inputs *inputs);
// Bakes `inputs->volume` from the shape and the random volume.
void terrain_bake(struct terrain_inputs *inputs);

float terrain_density(const struct problem *problem, const float point[3]);
// Whether the density is over zero.
bool terrain_is_solid(const struct problem *problem, const float point[3]);
// ε: how far a texture unit's filter can move the density at a point.
float terrain_tolerance(const struct problem *problem, const float point[3]);
