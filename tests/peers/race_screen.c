// Each effect at 7680×4320: its rate, the share of the card's measured bandwidth that its own input
// and output take, and the tuned variant against the plain one.
#include "reference/screen/screen.h"
#include "tests/peers/card_limits.h"
#include "tests/peers/race.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

// In G pixels/s.
static const double GOALS[EFFECT_COUNT] = {
    [EFFECT_OCCLUSION] = 54.5, [EFFECT_DISPLACEMENT] = 51.4, [EFFECT_SOFTENING] = 99.8};

static void race_effect(enum screen_effect effect, double bandwidth) {
    const char *name = screen_effect_names[effect];
    char *settings = format_text("effect=%s", name);
    struct heat tuned = race_variant("screen", "tuned", settings);
    struct heat plain = race_variant("screen", "plain", settings);
    char *rate = format_text("screen %s, G pixels/s", name);
    char *share = format_text("screen %s / the card's best bandwidth", name);
    char *gain = format_text("screen %s, tuned / plain", name);
    if (GOALS[effect] > 0)
        race_at_least(rate, tuned.rate / 1e9, GOALS[effect]);
    else
        race_figure(rate, tuned.rate / 1e9);
    double used = metrics_get(&tuned.metrics, "bytes_per_second") / bandwidth;
    if (effect == EFFECT_NORMALS)
        race_at_least(share, used, 0.7);
    else
        race_figure(share, used);
    race_figure(gain, tuned.rate / plain.rate);
    free(settings), free(rate), free(share), free(gain);
}

int main(void) {
    if (!race_has_gpu())
        return EXIT_SUCCESS;
    double best = fmax(card_bandwidth(CARD_COPY),
                       fmax(card_bandwidth(CARD_READ), card_bandwidth(CARD_WRITE)));
    printf("The card's best bandwidth is %.0f GB/s\n", best / 1e9);
    for (enum screen_effect effect = 0; effect < EFFECT_COUNT; effect++)
        race_effect(effect, best);
    return EXIT_SUCCESS;
}
