// Rows times a linear layer's weights, in bfloat16 or in 8 bits. A row's result never depends on other rows.
#pragma once
#include <omp.h>

#ifdef __AMX_TILE__
#include "amx.h"
#else
#include "avx512.h"
#endif

long panel_width(long threads) { return PANEL; }

// Rows that stay in a core's cache while the panels pass by.
#define BLOCK 192

// Threads take their work in this many turns each, so that one which the system holds up delays the rest little.
#define TURNS 8
#define SHARED_OUT(task, count) \
    _Pragma("omp for schedule(dynamic)") for (long turn = 0; turn < TURNS * omp_get_num_threads(); turn++) \
        for (long task = share_end(turn, count), end_ = share_end(turn + 1, count); task < end_; task++)
INLINE long share_end(long turns, long count) { return turns * count / (TURNS * omp_get_num_threads()); }
#define EACH_ROW _Pragma("omp for schedule(static)") for (long row = 0; row < rows; row++)

INLINE Floats finish(const Linear *layer, Floats x, long column) {
    if (layer->scales) x *= load(layer->scales, 1, column, layer->outputs);
    if (layer->bias) x += load(layer->bias, 1, column, layer->outputs);
    if (layer->activation == TANH_GELU) return times_sigmoid(x, x * (1.5957691f + 0.07135481f * x * x));
    return layer->activation == QUICK_GELU ? times_sigmoid(x, 1.702f * x) : x;
}

// Every thread of a team calls it. With `adds`, the result is added to `out`.
static void multiply(const Linear *layer, const char *ready, long rows, void *out, int wide, int adds) {
    long stride = ready_size(layer->inputs), panels = parts(layer->outputs, PANEL);
    long panel_size = padded(layer->inputs, GROUP) * PANEL * (layer->scales ? 1 : 2);
    // Even blocks: a short last one would wait for the weights.
    long blocks = parts(rows, BLOCK), block = padded(parts(rows, blocks + !blocks), TILE);
    begin_tiles();
    SHARED_OUT(task, blocks * panels) {
        long start = task / panels * block, end = least(start + block, rows), left = task % panels * PANEL;
        if (start >= end) continue;
        const char *panel = layer->weights + task % panels * panel_size;
        long share = parts(VECTORS, parts(end - start, TILE));
        for (long row = start, line = 0; row < end; row += TILE, line += share) {
            Floats sums[TILE][VECTORS];
            Ahead ahead = {panel + panel_size + line * LINE, least(share, VECTORS - line)};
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
    end_tiles();
}

void linear(const Linear *layer, const char *in, long rows, long wide, void *out, char *ready, long threads) {
#pragma omp parallel num_threads(threads)
    {
        EACH_ROW make_ready(layer, in + row * layer->inputs * (wide ? 4 : 2), wide, ready + row * ready_size(layer->inputs));
        multiply(layer, ready, rows, out, wide, 0);
    }
}
