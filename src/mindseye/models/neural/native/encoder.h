// One layer of a vision encoder like CLIP's or SigLIP's.
#pragma once
#include "attention.h"

typedef struct {
    const float *weight, *bias;
    double epsilon;
} LayerNorm;

typedef struct {
    const Linear *query, *key, *value, *out, *up, *down;
    const LayerNorm *before, *between;
    long heads;
    double scale;
} EncoderLayer;

static void normalise_rows(const LayerNorm *norm, const Linear *next, const char *hidden, int wide, long rows, char *ready) {
    long width = next->inputs;
    float normal[width];
    EACH_ROW {
        const char *in = hidden + row * width * (wide ? 4 : 2);
        Floats sum = all(0), squares = all(0);
        for (long at = 0; at < width; at += LANES) sum += load(in, wide, at, width);
        float mean = _mm512_reduce_add_ps(sum) / width;
        for (long at = 0; at < width; at += LANES) {
            Floats centred = _mm512_maskz_mov_ps(first(width - at), load(in, wide, at, width) - mean);
            squares += centred * centred;
            store(normal, 1, at, width, centred);
        }
        float scale = 1 / sqrtf(_mm512_reduce_add_ps(squares) / width + norm->epsilon);
        for (long at = 0; at < width; at++) normal[at] = normal[at] * scale * norm->weight[at] + norm->bias[at];
        make_ready(next, normal, 1, ready + row * ready_size(width));
    }
}

static void add_product(const Linear *layer, const Bfloat *in, long rows, char *ready, void *hidden, int wide) {
    EACH_ROW make_ready(layer, in + row * layer->inputs, 0, ready + row * ready_size(layer->inputs));
    multiply(layer, ready, rows, hidden, wide, 1);
}

// `hidden` is [rows, width], and is changed in place. `inner` is scratch for four of it, or for the MLP's rows.
void encode(const EncoderLayer *layer, void *hidden, long rows, long wide, Bfloat *inner, char *ready, Bfloat *laid_out,
            float *work, long threads) {
    long width = layer->query->outputs, size = width / layer->heads;
    const Linear *projections[] = {layer->query, layer->key, layer->value};
    Heads heads[3];
    for (int part = 0; part < 3; part++) heads[part] = (Heads){inner + part * rows * width, layer->heads, rows, size, width};
    Bfloat *attended = inner + 3 * rows * width;
#pragma omp parallel num_threads(threads)
    {
        normalise_rows(layer->before, layer->query, hidden, wide, rows, ready);
        for (int part = 0; part < 3; part++) multiply(projections[part], ready, rows, (void *)heads[part].data, 0, 0);
        attend_together(heads, heads + 1, heads + 2, size, layer->scale, 0, attended, laid_out, work);
        add_product(layer->out, attended, rows, ready, hidden, wide);
        normalise_rows(layer->between, layer->up, hidden, wide, rows, ready);
        multiply(layer->up, ready, rows, inner, 0, 0);
        add_product(layer->down, inner, rows, ready, hidden, wide);
    }
}
