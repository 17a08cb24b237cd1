"""Tiny image-text models with random weights, saved as real checkpoints."""

import torch
import transformers as hf
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

from mindseye.models.local.processor import without_video

TILE = 32
TEMPLATE = (
    "{% for message in messages %}{{ message.role }}: {% for part in message.content %}"
    "{{ part.text if part.type == 'text' else '<image>' }}{% endfor %}<end_of_utterance>\n"
    "{% endfor %}assistant:"
)
TEXT = {
    "hidden_size": 32,
    "intermediate_size": 64,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "max_position_embeddings": 1024,
    # Weights this large make the logits depend strongly on every token and pixel.
    "initializer_range": 0.3,
    "bos_token_id": None,
    "eos_token_id": 256,
    "pad_token_id": 257,
}
VISION = {
    "hidden_size": 16,
    "intermediate_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "image_size": TILE,
    "patch_size": 8,
    "initializer_range": 0.3,
}


def _tokenizer():
    vocabulary = {letter: index for index, letter in enumerate(sorted(pre_tokenizers.ByteLevel.alphabet()))}
    bytewise = Tokenizer(models.BPE(vocabulary, []))
    bytewise.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    bytewise.decoder = decoders.ByteLevel()
    tiles = [f"<row_{row}_col_{column}>" for row in range(1, 7) for column in range(1, 7)]
    bytewise.add_special_tokens(
        ["<end_of_utterance>", "<pad>", "<image>", "<fake_token_around_image>", "<global-img>", *tiles]
    )
    return hf.PreTrainedTokenizerFast(
        tokenizer_object=bytewise, eos_token="<end_of_utterance>", pad_token="<pad>"
    )


def _idefics3(tokenizer, shared):
    pictures = hf.Idefics3ImageProcessorPil(
        size={"longest_edge": 4 * TILE}, max_image_size={"longest_edge": TILE}
    )
    processor = hf.Idefics3Processor(pictures, tokenizer, image_seq_len=4, chat_template=TEMPLATE)
    return processor, hf.Idefics3Config(vision_config=VISION, scale_factor=2, pad_token_id=257, **shared)


def _llava_parts(processor_type, pictures, tokenizer):
    return processor_type(
        pictures,
        tokenizer,
        patch_size=8,
        vision_feature_select_strategy="default",
        num_additional_image_tokens=1,
        chat_template=TEMPLATE,
    )


CLIP_SIZES = {"size": {"shortest_edge": TILE}, "crop_size": {"height": TILE, "width": TILE}}


def _llava(tokenizer, shared):
    processor = _llava_parts(hf.LlavaProcessor, hf.CLIPImageProcessorPil(**CLIP_SIZES), tokenizer)
    return processor, hf.LlavaConfig(vision_config=hf.CLIPVisionConfig(**VISION), **shared)


def _llava_next(tokenizer, shared):
    grid = {"image_grid_pinpoints": [[TILE, 2 * TILE], [2 * TILE, TILE]]}
    processor = _llava_parts(
        hf.LlavaNextProcessor, hf.LlavaNextImageProcessorPil(**CLIP_SIZES, **grid), tokenizer
    )
    return processor, hf.LlavaNextConfig(vision_config=hf.CLIPVisionConfig(**VISION), **grid, **shared)


QWEN_MARKS = {
    "vision_start_token_id": "<|vision_start|>",
    "image_token_id": "<|image_pad|>",
    "vision_end_token_id": "<|vision_end|>",
}


def _qwen2_vl(tokenizer, _, processor_type=hf.Qwen2VLProcessor):
    tokenizer.add_special_tokens({"extra_special_tokens": [*QWEN_MARKS.values(), "<|video_pad|>"]})
    pictures = hf.Qwen2VLImageProcessorPil(
        patch_size=4, size={"shortest_edge": 8 * 8, "longest_edge": (2 * TILE) ** 2}
    )
    template = TEMPLATE.replace("<image>", "".join(QWEN_MARKS.values()))
    processor = without_video(processor_type)(pictures, tokenizer, chat_template=template)
    rope = {"rope_type": "default", "rope_theta": 10_000.0, "mrope_section": [2, 1, 1]}
    vision = {"depth": 2, "embed_dim": 16, "num_heads": 2, "patch_size": 4, "initializer_range": 0.3}
    return processor, hf.Qwen2VLConfig(
        text_config={**TEXT, "vocab_size": len(tokenizer), "rope_parameters": rope},
        vision_config={**vision, "hidden_size": TEXT["hidden_size"]},
        **{name: tokenizer.convert_tokens_to_ids(mark) for name, mark in QWEN_MARKS.items()},
    )


def _qwen2_5_vl(tokenizer, shared):
    processor, older = _qwen2_vl(tokenizer, shared, hf.Qwen2_5_VLProcessor)
    text = {name: getattr(older.text_config, name) for name in [*TEXT, "vocab_size", "rope_parameters"]}
    vision = {"depth": 2, "hidden_size": 16, "intermediate_size": 32, "num_heads": 2, "patch_size": 4}
    return processor, hf.Qwen2_5_VLConfig(
        text_config=text,
        vision_config={
            **vision,
            "out_hidden_size": TEXT["hidden_size"],
            "window_size": 16,
            "fullatt_block_indexes": [1],
            "initializer_range": 0.3,
        },
        **{name: getattr(older, name) for name in QWEN_MARKS},
    )


BUILDERS = {
    "idefics3": _idefics3,
    "llava": _llava,
    "llava_next": _llava_next,
    "qwen2_vl": _qwen2_vl,
    "qwen2_5_vl": _qwen2_5_vl,
}


def save_tiny_model(architecture, folder, seed=0):
    tokenizer = _tokenizer()
    shared = {
        "text_config": hf.LlamaConfig(vocab_size=len(tokenizer), **TEXT),
        "image_token_id": tokenizer.convert_tokens_to_ids("<image>"),
    }
    processor, config = BUILDERS[architecture](tokenizer, shared)
    torch.manual_seed(seed)
    hf.AutoModelForImageTextToText.from_config(config).save_pretrained(folder)
    processor.save_pretrained(folder)
    return folder
