#include "functions/twister.h"

enum { WORD_COUNT = 624, MIDDLE_WORD = 397 };

struct Twister {
    uint32_t words[WORD_COUNT];
    uint32_t next;
};

static uint32_t spread(uint32_t word) { return word ^ word >> 30; }

static void seed_words(uint32_t *words, uint64_t seed) {
    const uint32_t key[] = {(uint32_t)(seed >> 32), (uint32_t)seed};
    words[0] = 19650218;
    for (uint32_t i = 1; i < WORD_COUNT; i++) words[i] = 1812433253 * spread(words[i - 1]) + i;
    for (uint32_t step = 0, i = 1; step < 2 * WORD_COUNT - 1; step++) {
        if (step < WORD_COUNT)
            words[i] = (words[i] ^ spread(words[i - 1]) * 1664525) + key[step % 2] + step % 2;
        else
            words[i] = (words[i] ^ spread(words[i - 1]) * 1566083941) - i;
        if (++i < WORD_COUNT) continue;
        words[0] = words[WORD_COUNT - 1];
        i = 1;
    }
    words[0] = 0x80000000;
}

Twister *call_twister(const Call *call) {
    bool is_new;
    Twister *twister = call_morsel_state(call, sizeof(Twister), &is_new);
    if (is_new) seed_words(twister->words, (uint64_t)call_seed(call));
    return twister;
}

uint32_t twister_next(Twister *twister) {
    uint32_t *words = twister->words, i = twister->next;
    twister->next = (i + 1) % WORD_COUNT;
    uint32_t joined = (words[i] & 0x80000000) | (words[twister->next] & 0x7FFFFFFF);
    uint32_t word = words[i] = words[(i + MIDDLE_WORD) % WORD_COUNT] ^ joined >> 1 ^ (joined & 1 ? 0x9908B0DF : 0);
    word ^= word >> 11;
    word ^= word << 7 & 0x9D2C5680;
    word ^= word << 15 & 0xEFC60000;
    return word ^ word >> 18;
}

uint32_t twister_below(Twister *twister, int32_t limit) {
    uint32_t range = (uint32_t)limit, bits = twister_next(twister) >> 1;
    if ((range & (range - 1)) == 0) return (uint32_t)((uint64_t)range * bits >> 31);
    while (bits - bits % range + (range - 1) > INT32_MAX) bits = twister_next(twister) >> 1;
    return bits % range;
}
