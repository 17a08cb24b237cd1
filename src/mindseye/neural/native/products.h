// Rows times a linear layer's weights, in bfloat16 or in 8 bits.
//
// Weights lie in panels of 64 outputs. Within a panel, each output has 4 bytes for each 2 (bfloat16) or
// 4 (8-bit) inputs, which is what one instruction multiplies. A row's result never depends on other rows.
#pragma once
#include "vectors.h"

#define PANEL 64
#define VECTORS (PANEL / LANES)
// A tile's 6 x 4 sums and its operands just fit the 32 registers.
#define TILE 6
// Rows that stay in a core's cache while the panels pass by.
#define BLOCK 192
// In 8 bits, each group of a row's inputs has a scale of its own, so that an outlier spoils little.
#define GROUP 64

enum { PLAIN, TANH_GELU, QUICK_GELU };

typedef struct {
    const char *weights;
    const float *scales;  // of each output, for 8-bit weights, which are stored plus 128; else null
    const float *bias;
    long inputs, outputs, activation;
} Linear;

typedef struct {
    float scale;
    int32_t offset;  // takes the weights' 128 out again
    int8_t values[GROUP];
} Group;

// The bytes of a row that is ready to be multiplied. It is room enough for either precision.
INLINE long ready_size(long inputs) { return padded(inputs, GROUP) * sizeof(Bfloat); }

INLINE void make_ready(const Linear *layer, const void *row, int wide, char *ready) {
    for (long start = 0; start < layer->inputs; start += GROUP) {
        Floats values[GROUP / LANES], most = all(0);
        UNROLLED for (int v = 0; v < GROUP / LANES; v++) {
            values[v] = load(row, wide, start + v * LANES, layer->inputs);
            most = _mm512_max_ps(most, _mm512_abs_ps(values[v]));
            if (!layer->scales) store(ready, 0, start + v * LANES, start + GROUP, values[v]);
        }
        if (!layer->scales) continue;
        Group *group = (Group *)ready + start / GROUP;
        group->scale = _mm512_reduce_max_ps(most) / 127 + 1e-30f;
        __m512i sum = _mm512_setzero_si512();
        UNROLLED for (int v = 0; v < GROUP / LANES; v++) {
            __m512i whole = _mm512_cvtps_epi32(values[v] * (1 / group->scale));
            sum = _mm512_add_epi32(sum, whole);
            _mm_storeu_si128((__m128i *)group->values + v, _mm512_cvtsepi32_epi8(whole));
        }
        group->offset = -128 * _mm512_reduce_add_epi32(sum);
    }
}

// Memory to ask for during the arithmetic: at each step through a panel, `lines` of the next one's 4.
typedef struct {
    const char *from;
    long lines;
} Ahead;

INLINE void fetch(Ahead ahead, long step) {
    for (long line = 0; line < ahead.lines; line++) __builtin_prefetch(ahead.from + (step * VECTORS + line) * 64, 0, 2);
}

INLINE __m512i four_bytes(const void *place) {
    int32_t bytes;
    memcpy(&bytes, place, 4);
    return _mm512_set1_epi32(bytes);
}

#define EACH_SUM UNROLLED for (int r = 0; r < rows; r++) UNROLLED for (int v = 0; v < VECTORS; v++)

INLINE void tile_16(int rows, const char *ready, long stride, const __m512i *panel, long inputs, Ahead ahead,
                    Floats out[][VECTORS]) {
    Floats sums[TILE][VECTORS];
    EACH_SUM sums[r][v] = all(0);
    for (long step = 0; step < parts(inputs, 2); step++, panel += VECTORS) {
        fetch(ahead, step);
        EACH_SUM sums[r][v] =
            _mm512_dpbf16_ps(sums[r][v], (__m512bh)panel[v], (__m512bh)four_bytes(ready + r * stride + step * 4));
    }
    EACH_SUM out[r][v] = sums[r][v];
}

INLINE void tile_8(int rows, const char *ready, long stride, const __m512i *panel, long inputs, Ahead ahead,
                   Floats out[][VECTORS]) {
    EACH_SUM out[r][v] = all(0);
    for (long group = 0; group < parts(inputs, GROUP); group++, ready += sizeof(Group)) {
#define ROW ((const Group *)(ready + r * stride))
        __m512i sums[TILE][VECTORS];
        EACH_SUM sums[r][v] = _mm512_set1_epi32(ROW->offset);
        _Pragma("GCC unroll 1") for (int step = 0; step < GROUP / 4; step++, panel += VECTORS) {
            fetch(ahead, group * GROUP / 4 + step);
            // As assembly, since GCC would copy the sums around each such instruction.
            EACH_SUM __asm__("vpdpbusd %2, %1, %0" : "+v"(sums[r][v]) : "v"(panel[v]), "v"(four_bytes(ROW->values + step * 4)));
        }
        EACH_SUM out[r][v] += _mm512_cvtepi32_ps(sums[r][v]) * ROW->scale;
    }
}

// Each number of rows gets a loop of its own, with its sums in registers.
static void tile(int eight_bits, long rows, const char *ready, long stride, const void *panel, long inputs,
                 Ahead ahead, Floats out[][VECTORS]) {
#define WITH(count)                                                          \
    case count:                                                              \
        if (eight_bits) tile_8(count, ready, stride, panel, inputs, ahead, out); \
        else tile_16(count, ready, stride, panel, inputs, ahead, out);       \
        break;
    switch (least(rows, TILE)) { WITH(1) WITH(2) WITH(3) WITH(4) WITH(5) WITH(6) }
}

INLINE Floats finish(const Linear *layer, Floats x, long column) {
    if (layer->scales) x *= load(layer->scales, 1, column, layer->outputs);
    if (layer->bias) x += load(layer->bias, 1, column, layer->outputs);
    if (layer->activation == TANH_GELU) return times_sigmoid(x, x * (1.5957691f + 0.07135481f * x * x));
    return layer->activation == QUICK_GELU ? times_sigmoid(x, 1.702f * x) : x;
}

// Every thread of a team calls it. With `adds`, the result is added to `out`.
static void multiply(const Linear *layer, const char *ready, long rows, void *out, int wide, int adds) {
    long stride = ready_size(layer->inputs), panels = parts(layer->outputs, PANEL);
    long panel_size = stride * PANEL / (layer->scales ? 2 : 1);
#pragma omp for schedule(static)
    for (long task = 0; task < parts(rows, BLOCK) * panels; task++) {
        long start = task / panels * BLOCK, end = least(start + BLOCK, rows), left = task % panels * PANEL;
        const char *panel = layer->weights + task % panels * panel_size;
        long share = parts(VECTORS, parts(end - start, TILE));
        for (long row = start, line = 0; row < end; row += TILE, line += share) {
            Floats sums[TILE][VECTORS];
            Ahead ahead = {panel + panel_size + line * 64, least(share, VECTORS - line)};
            tile(layer->scales != 0, end - row, ready + row * stride, stride, panel, layer->inputs, ahead, sums);
            for (long r = 0; r < least(end - row, TILE); r++) {
                char *line_out = (char *)out + (row + r) * layer->outputs * (wide ? 4 : 2);
                UNROLLED for (int v = 0; v < VECTORS; v++) {
                    long column = left + v * LANES;
                    Floats result = finish(layer, sums[r][v], column);
                    if (adds) result += load(line_out, wide, column, layer->outputs);
                    store(line_out, wide, column, layer->outputs, result);
                }
            }
        }
    }
}

void linear(const Linear *layer, const char *in, long rows, long wide, void *out, char *ready, long threads) {
#pragma omp parallel num_threads(threads)
    {
#pragma omp for schedule(static)
        for (long row = 0; row < rows; row++)
            make_ready(layer, in + row * layer->inputs * (wide ? 4 : 2), wide, ready + row * ready_size(layer->inputs));
        multiply(layer, ready, rows, out, wide, 0);
    }
}
