// One octave of each algorithm, from a cell and a position within it. value.c includes this once
// for float and once for double, as `real`; TYPED gives each copy its own names.

static real TYPED(ramp)(const float gradient[3], const real offset[3]) {
    return fma((real)gradient[2], offset[2],
               fma((real)gradient[1], offset[1], gradient[0] * offset[0]));
}

static real TYPED(blend)(real from, real to, real t) {
    real eased = t * t * t * fma(t, fma(t, (real)6, (real)-15), (real)10);
    return fma(eased, to - from, from);
}

// The ramps of a cube's eight corners, blended along x, then y, then z.
static real TYPED(cube_noise)(const struct cube *cube, const real within[3]) {
    real at[8];
#pragma GCC unroll 8
    for (int n = 0; n < 8; n++) {
        const int corner[3] = {n & 1, n >> 1 & 1, n >> 2};
        const real offset[3] = {within[0] - corner[0], within[1] - corner[1],
                                within[2] - corner[2]};
        at[n] = TYPED(ramp)(cube->gradients[n], offset);
    }
    real near = TYPED(blend)(TYPED(blend)(at[0], at[1], within[0]),
                             TYPED(blend)(at[2], at[3], within[0]), within[1]);
    real far = TYPED(blend)(TYPED(blend)(at[4], at[5], within[0]),
                            TYPED(blend)(at[6], at[7], within[0]), within[1]);
    return TYPED(blend)(near, far, within[2]);
}

// The ramps of a tetrahedron's four corners, each fading to nothing at the opposite face. Its
// corners go from (0, 0, 0) to (1, 1, 1) of the skewed cube, along the largest coordinate first.
static real TYPED(simplex_noise)(const struct octave *octave, const uint32_t cell[3],
                                 const real within[3]) {
    const int rank[3] = {(within[1] > within[0]) + (within[2] > within[0]),
                         (within[0] >= within[1]) + (within[2] > within[1]),
                         (within[0] >= within[2]) + (within[1] >= within[2])};
    real unskew = (within[0] + within[1] + within[2]) * (real)(1.0 / 6);
    real sum = 0;
#pragma GCC unroll 4
    for (int n = 0; n < 4; n++) {
        int corner[3];
        real offset[3];
        real falloff = (real)0.5;
#pragma GCC unroll 3
        for (int axis = 0; axis < 3; axis++) {
            corner[axis] = rank[axis] < n;
            offset[axis] = (within[axis] - unskew) + ((real)(n / 6.0) - corner[axis]);
            falloff = fma(-offset[axis], offset[axis], falloff);
        }
        real squared = falloff > 0 ? falloff * falloff : 0;
        float gradient[3];
        gradient_at(octave, cell, corner, gradient);
        sum = fma(squared * squared, TYPED(ramp)(gradient, offset), sum);
    }
    return sum;
}

static void TYPED(skew)(double position[3]) {
    real shift = ((real)position[0] + (real)position[1] + (real)position[2]) * (real)(1.0 / 3);
    for (int axis = 0; axis < 3; axis++)
        position[axis] = (real)position[axis] + shift;
}

// Cells are found in double. For a position that is a float, that gives the same bits as float.
static real TYPED(octave_noise)(const struct octave *octave, const double position[3],
                                struct cube *last) {
    double corner[3];
    real within[3];
#pragma GCC unroll 3
    for (int axis = 0; axis < 3; axis++) {
        double scaled = position[axis] * octave->frequency;
        corner[axis] = floor(scaled);
        within[axis] = (real)(scaled - corner[axis]);
    }
    if (octave->algorithm == NOISE_SIMPLEX)
        return TYPED(simplex_noise)(octave, cell_at(corner).along, within);
    cube_move(last, octave, corner);
    return TYPED(cube_noise)(last, within);
}

static void TYPED(fractal)(const struct noise_params *params, size_t count, double positions[][3],
                           double sums[]) {
    real amplitude = (real)scales[params->algorithm];
    struct octave octave = {params->algorithm, (uint32_t)params->seed, .frequency = 1};
    for (size_t n = 0; n < count; n++)
        sums[n] = 0;
    for (; octave.number < params->octaves; octave.number++) {
        struct cube last = {.corner = {NAN}};
        for (size_t n = 0; n < count; n++)
            sums[n] =
                fma(amplitude, TYPED(octave_noise)(&octave, positions[n], &last), (real)sums[n]);
        amplitude /= 2;
        octave.frequency *= 2;
    }
}
