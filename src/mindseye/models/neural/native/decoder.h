// All the layers of a Llama-like decoder in one call: for a stretch of one prompt, or for a step of many replies.
#pragma once
#include "attention.h"

#define PAGE 32

typedef struct {
    const Linear *query_key_value, *out, *gate_up, *down;
    const float *before, *between, *query_norm, *key_norm;  // RMS norms' weights; the last two may be null
} Layer;

typedef struct {
    const Layer *layers;
    long depth, heads, key_heads, size;
    double scale, epsilon;
} Decoder;

// The new tokens, one in each row.
typedef struct {
    long rows;
    float *hidden;  // [rows, width], which is changed in place
    const float *cosine, *signed_sine;  // [rows, size]
    float *wide;  // this and `ready` are scratch
    char *ready;
} Tokens;

static void normalise(const float *in, const float *weight, long size, float epsilon, float *out) {
    Floats squares = all(0);
    for (long at = 0; at < size; at += LANES) squares += load(in, 1, at, size) * load(in, 1, at, size);
    float scale = 1 / sqrtf(_mm512_reduce_add_ps(squares) / size + epsilon);
    for (long at = 0; at < size; at++) out[at] = in[at] * scale * weight[at];
}

static void normalise_and_multiply(const Decoder *decoder, const Tokens *tokens, const float *norm, const Linear *layer, int wide) {
    long rows = tokens->rows, width = layer->inputs;
    float normal[width];
    EACH_ROW {
        normalise(tokens->hidden + row * width, norm, width, decoder->epsilon, normal);
        make_ready(layer, normal, 1, tokens->ready + row * ready_size(width));
    }
    multiply(layer, tokens->ready, rows, tokens->wide, wide, 0);
}

// Rotates a row's queries and keys to its position, and gives the first of its heads.
static float *turn(const Decoder *decoder, const Layer *layer, const Tokens *tokens, long row) {
    long size = decoder->size, half = size / 2;
    const float *cosine = tokens->cosine + row * size, *sine = tokens->signed_sine + row * size;
    float *heads = tokens->wide + row * layer->query_key_value->outputs;
    for (long index = 0; index < decoder->heads + decoder->key_heads; index++) {
        const float *norm = index < decoder->heads ? layer->query_norm : layer->key_norm;
        float *head = heads + index * size;
        if (norm) normalise(head, norm, size, decoder->epsilon, head);
        for (long at = 0; at < half; at += LANES) {
            Floats low = load(head, 1, at, half), high = load(head + half, 1, at, half);
            store(head, 1, at, half, low * load(cosine, 1, at, half) + high * load(sine, 1, at, half));
            store(head + half, 1, at, half, high * load(cosine + half, 1, at, half) + low * load(sine + half, 1, at, half));
        }
    }
    return heads;
}

// The rest of a layer, from what each row attended to. Those rows are `apart` bytes from each other.
static void after_attention(const Decoder *decoder, const Layer *layer, const Tokens *tokens, const void *attended, int wide,
                            long apart) {
    long rows = tokens->rows, inner = layer->down->inputs;
    EACH_ROW make_ready(layer->out, (const char *)attended + row * apart, wide, tokens->ready + row * ready_size(layer->out->inputs));
    multiply(layer->out, tokens->ready, rows, tokens->hidden, 1, 1);
    normalise_and_multiply(decoder, tokens, layer->between, layer->gate_up, 0);
    float gated[inner];
    EACH_ROW {
        const Bfloat *gates = (const Bfloat *)tokens->wide + row * 2 * inner;
        for (long at = 0; at < inner; at += LANES) {
            Floats gate = load(gates, 0, at, inner);
            store(gated, 1, at, inner, times_sigmoid(gate * load(gates + inner, 0, at, inner), gate));
        }
        make_ready(layer->down, gated, 1, tokens->ready + row * ready_size(inner));
    }
    multiply(layer->down, tokens->ready, rows, tokens->hidden, 1, 1);
}

INLINE void narrow(const float *from, Bfloat *to, long count) {
    for (long at = 0; at < count; at += LANES) store(to, 0, at, count, load(from, 1, at, count));
}

// The rows follow the first `start` tokens of `states`, which is [layers, 2, key heads, room, size].
// `allowed` is [rows, start + rows]. `queries` is scratch for twice the rows' heads, and the rest as for `attend`.
void read_prompt(const Decoder *decoder, const Tokens *tokens, Bfloat *states, long room, long start, const char *allowed,
                 Bfloat *queries, Bfloat *laid_out, float *work, long threads) {
    long rows = tokens->rows, size = decoder->size, key_heads = decoder->key_heads, width = decoder->heads * size;
    Bfloat *attended = queries + rows * width;
#pragma omp parallel num_threads(threads)
    for (long depth = 0; depth < decoder->depth; depth++) {
        const Layer *layer = decoder->layers + depth;
        Bfloat *kept = states + depth * 2 * key_heads * room * size;
        normalise_and_multiply(decoder, tokens, layer->before, layer->query_key_value, 1);
        EACH_ROW {
            const float *heads = turn(decoder, layer, tokens, row);
            narrow(heads, queries + row * width, width);
            for (long head = 0; head < 2 * key_heads; head++)
                narrow(heads + width + head * size, kept + (head * room + start + row) * size, size);
        }
        Heads query = {queries, decoder->heads, rows, size, width}, key = {kept, key_heads, start + rows, room * size, size};
        Heads value = key;
        value.data += key_heads * room * size;
        attend_together(&query, &key, &value, size, decoder->scale, allowed, attended, laid_out, work);
        after_attention(decoder, layer, tokens, attended, 0, width * sizeof(Bfloat));
    }
}

typedef struct {
    long widest;
    const int64_t *tables, *lengths;  // [rows, widest] pages, and the tokens before each row's new one
    float *const *keys;  // for each layer, [pages, key heads, size, PAGE]
    Bfloat *const *values;  // for each layer, [pages, key heads, PAGE, size]
} Pages;

#define PAGE_OF(part, token) \
    (pages->part[depth] + (pages->tables[row * pages->widest + (token) / PAGE] * decoder->key_heads + key_head) * size * PAGE)

static void keep_in_pages(const Decoder *decoder, const Pages *pages, long depth, long row, const float *heads) {
    long size = decoder->size, last = pages->lengths[row];
    for (long key_head = 0; key_head < decoder->key_heads; key_head++) {
        const float *key = heads + (decoder->heads + key_head) * size;
        for (long at = 0; at < size; at++) PAGE_OF(keys, last)[at * PAGE + last % PAGE] = key[at];
        narrow(key + decoder->key_heads * size, PAGE_OF(values, last) + last % PAGE * size, size);
    }
}

// Replaces each query of one key head with what it attends to.
static void attend_to_pages(const Decoder *decoder, const Pages *pages, long depth, long row, long key_head,
                            float *heads, float *scores) {
    long size = decoder->size, group = decoder->heads / decoder->key_heads, last = pages->lengths[row];
    for (float *query = heads + key_head * group * size; group--; query += size) {
        for (long token = 0; token <= last; token += PAGE) {
            const Floats *keys = (const Floats *)PAGE_OF(keys, token);
            Floats sums[4] = {0};
            for (long at = 0; at < size; at += 2)
                UNROLLED for (int v = 0; v < 4; v++) sums[v] += keys[at * 2 + v] * query[at + v / 2];
            _mm512_storeu_ps(scores + token, sums[0] + sums[2]);
            _mm512_storeu_ps(scores + token + LANES, sums[1] + sums[3]);
        }
        float total = exponentiate(scores, last + 1, decoder->scale, scores, 1);
        for (long left = 0; left < size; left += PANEL) {
            Floats sums[VECTORS] = {0};
            for (long token = 0; token <= last; token += PAGE) {
                const Bfloat *values = PAGE_OF(values, token);
                for (long at = 0; at < least(PAGE, last + 1 - token); at++)
                    UNROLLED for (int v = 0; v < VECTORS; v++)
                        sums[v] += load(values + at * size, 0, left + v * LANES, size) * scores[token + at];
            }
            UNROLLED for (int v = 0; v < VECTORS; v++) store(query, 1, left + v * LANES, size, sums[v] / total);
        }
    }
}

// Several rows may be successive tokens of one reply, so all are kept before any attends. `work` is scratch.
void step(const Decoder *decoder, const Tokens *tokens, const Pages *pages, float *work, long threads) {
    long rows = tokens->rows;
#pragma omp parallel num_threads(threads)
    for (long depth = 0; depth < decoder->depth; depth++) {
        const Layer *layer = decoder->layers + depth;
        long projected = layer->query_key_value->outputs;
        float *scores = work + omp_get_thread_num() * pages->widest * PAGE;
        normalise_and_multiply(decoder, tokens, layer->before, layer->query_key_value, 1);
        EACH_ROW keep_in_pages(decoder, pages, depth, row, turn(decoder, layer, tokens, row));
        SHARED_OUT(task, rows * decoder->key_heads)
            attend_to_pages(decoder, pages, depth, task % rows, task / rows, tokens->wide + task % rows * projected, scores);
        after_attention(decoder, layer, tokens, tokens->wide, 1, projected * sizeof(float));
    }
}
