// Attention over many tokens in bfloat16. Keys and values are laid out as the weights of two linear layers.
#pragma once
#include "products.h"

// Queries whose scores are held at a time.
#define QUERIES (TILE == 6 ? 24 : 32)

typedef struct {
    const Bfloat *data;
    long heads, tokens, head_stride, token_stride;
} Heads;

INLINE const Bfloat *token_of(const Heads *part, long head, long token) {
    return part->data + head * part->head_stride + token * part->token_stride;
}

static void lay_out(const Heads *key, const Heads *value, long head, long size, Bfloat *keys, Bfloat *values) {
    long tokens = padded(key->tokens, PANEL), room = tokens * padded(size, PANEL);
    memset(keys, 0, room * sizeof(Bfloat));
    memset(values, 0, room * sizeof(Bfloat));
    for (long token = 0; token < key->tokens; token++) {
        const Bfloat *its_key = token_of(key, head, token);
        for (long at = 0; at < size; at += 2)
            memcpy(keys + (token / PANEL * padded(size, PANEL) + at) * PANEL + token % PANEL * 2, its_key + at, 4);
    }
    for (long token = 0; token < key->tokens; token += 2)
        for (long at = 0; at < size; at += LANES) {
            __m512i even = (__m512i)load(token_of(value, head, token), 0, at, size);
            __m512i odd = (__m512i)load(token_of(value, head, token + 1), 0, at, token + 1 < key->tokens ? size : 0);
            _mm512_storeu_si512(values + (at / PANEL * tokens + token) * PANEL + at % PANEL * 2, _mm512_srli_epi32(even, 16) | odd);
        }
}

// How many keys there are up to the last that any of the rows may see.
static long reach(const char *allowed, long rows, long tokens) {
    long most = 1;
    for (long row = rows - 1; row >= 0; row--)
        for (long at = most; at < tokens; at += LINE) {
            __m512i may = _mm512_maskz_loadu_epi8(-1ull >> (LINE - least(LINE, tokens - at)), allowed + row * tokens + at);
            uint64_t seen = _mm512_test_epi8_mask(may, may);
            if (seen) most = at + LINE - __builtin_clzll(seen);
        }
    return most;
}

// Each row of `width` times the first `seen` of `keys`, which are laid out as `lay_out` does keys.
static void score(const Bfloat *from, long rows, long size, const Bfloat *keys, long seen, float *scores, long stride) {
    long width = padded(size, PANEL);
    Floats sums[TILE][VECTORS];
    for (long left = 0; left < seen; left += PANEL)
        for (long row = 0; row < rows; row += TILE) {
            tile(0, rows - row, (const char *)(from + row * width), width * 2, keys + left * width, size, (Ahead){0}, sums);
            for (long r = 0; r < least(rows - row, TILE); r++) memcpy(scores + (row + r) * stride + left, sums[r], sizeof sums[r]);
        }
}

INLINE void hide(float *scores, const char *allowed, long seen) {
    for (long at = 0; at < seen; at += LANES) {
        __m128i may = _mm_maskz_loadu_epi8(first(seen - at), allowed + at);
        _mm512_mask_storeu_ps(scores + at, _mm_testn_epi8_mask(may, may), all(-INFINITY));
    }
}

// Sums `values` by each row of `weights`, over its total. Rows of `out` are `apart` numbers from each other.
static void mix(const Bfloat *weights, const float *totals, long rows, long stride, const Bfloat *values, long tokens,
                long seen, long size, Bfloat *out, long apart) {
    Floats sums[TILE][VECTORS];
    for (long left = 0; left < size; left += PANEL)
        for (long row = 0; row < rows; row += TILE) {
            tile(0, rows - row, (const char *)(weights + row * stride), stride * 2, values + left * tokens, seen, (Ahead){0}, sums);
            for (long r = 0; r < least(rows - row, TILE); r++)
                for (int v = 0; v < VECTORS; v++)
                    store(out + (row + r) * apart, 0, left + v * LANES, size, sums[r][v] / totals[row + r]);
        }
}

// Every thread of a team calls it. `allowed` is [queries, keys] or null, and `out` [queries, heads, size].
static void attend_together(const Heads *query, const Heads *key, const Heads *value, long size, float scale,
                            const char *allowed, Bfloat *out, Bfloat *laid_out, float *work) {
    long tokens = padded(key->tokens, PANEL), width = padded(size, PANEL), room = tokens * width;
    long blocks = parts(query->tokens, QUERIES);
    long stride = tokens + 2 * LANES;  // not a power of two, at which rows would evict each other from the cache
    float *scores = work + omp_get_thread_num() * 2 * QUERIES * stride, totals[QUERIES];
    Bfloat *weights = (Bfloat *)(scores + QUERIES * stride), queries[QUERIES][width] __attribute__((aligned(LINE)));
    memset(queries, 0, sizeof queries);
    begin_tiles();
    SHARED_OUT(head, key->heads) lay_out(key, value, head, size, laid_out + 2 * head * room, laid_out + (2 * head + 1) * room);
    SHARED_OUT(task, query->heads * blocks) {
        long head = task / blocks, start = task % blocks * QUERIES, rows = least(QUERIES, query->tokens - start);
        const Bfloat *keys = laid_out + 2 * (head / (query->heads / key->heads)) * room, *values = keys + room;
        long seen = allowed ? reach(allowed + start * key->tokens, rows, key->tokens) : key->tokens;
        for (long row = 0; row < rows; row++) memcpy(queries[row], token_of(query, head, start + row), size * 2);
        score(queries[0], rows, size, keys, seen, scores, stride);
        for (long row = 0; row < rows; row++) {
            if (allowed) hide(scores + row * stride, allowed + (start + row) * key->tokens, seen);
            totals[row] = exponentiate(scores + row * stride, seen, scale, weights + row * stride, 0);
            memset(weights + row * stride + seen, 0, (padded(seen, PANEL) - seen) * sizeof(Bfloat));
        }
        mix(weights, totals, rows, stride, values, tokens, seen, size, out + (start * query->heads + head) * size,
            query->heads * size);
    }
    end_tiles();
}

// `laid_out` and `work` are scratch.
void attend(const Heads *query, const Heads *key, const Heads *value, long size, double scale, const char *allowed,
            Bfloat *out, Bfloat *laid_out, float *work, long threads) {
#pragma omp parallel num_threads(threads)
    attend_together(query, key, value, size, scale, allowed, out, laid_out, work);
}
