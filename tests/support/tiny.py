"""Tiny image-text models with random weights, saved as real checkpoints."""

import torch
import transformers as hf
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

from mindseye.models.local.processor import without_video

TILE = 32
SQUARE = {"height": TILE, "width": TILE}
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


def _tokenizer(**named):
    vocabulary = {letter: index for index, letter in enumerate(sorted(pre_tokenizers.ByteLevel.alphabet()))}
    bytewise = Tokenizer(models.BPE(vocabulary, []))
    bytewise.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    bytewise.decoder = decoders.ByteLevel()
    tiles = [f"<row_{row}_col_{column}>" for row in range(1, 7) for column in range(1, 7)]
    bytewise.add_special_tokens(
        ["<end_of_utterance>", "<pad>", "<image>", "<fake_token_around_image>", "<global-img>", *tiles]
    )
    return hf.PreTrainedTokenizerFast(
        tokenizer_object=bytewise,
        eos_token="<end_of_utterance>",
        pad_token="<pad>",
        extra_special_tokens=named or None,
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


def _smolvlm(tokenizer, shared):
    pictures = hf.SmolVLMImageProcessorPil(
        size={"longest_edge": 4 * TILE}, max_image_size={"longest_edge": TILE}
    )
    processor = without_video(hf.SmolVLMProcessor)(pictures, tokenizer, None, 4, TEMPLATE)
    return processor, hf.SmolVLMConfig(vision_config=VISION, scale_factor=2, pad_token_id=257, **shared)


def _llava_onevision(tokenizer, shared):
    grid = {"image_grid_pinpoints": [[TILE, TILE], [TILE, 2 * TILE], [2 * TILE, TILE]]}
    pictures = hf.LlavaOnevisionImageProcessorPil(size=SQUARE, **grid)
    processor = without_video(hf.LlavaOnevisionProcessor)(pictures, tokenizer, None, 16, "full", TEMPLATE)
    text = hf.Qwen2Config(vocab_size=len(tokenizer), **TEXT)
    return processor, hf.LlavaOnevisionConfig(
        vision_config=hf.SiglipVisionConfig(**VISION), **grid, **shared | {"text_config": text}
    )


def _internvl(_, shared):
    marks = {"start_image_token": "<img>", "end_image_token": "</img>", "context_image_token": "<image>"}
    tokenizer = _tokenizer(**marks, video_token="<video>")
    pictures = hf.GotOcr2ImageProcessorPil(size=SQUARE, max_patches=4)
    processor = without_video(hf.InternVLProcessor)(pictures, tokenizer, None, 4, TEMPLATE)
    text = hf.Qwen3Config(vocab_size=len(tokenizer), head_dim=8, **TEXT)
    return processor, hf.InternVLConfig(
        vision_config=VISION, image_seq_length=4, **shared | {"text_config": text}
    )


def _qwen3_vl(tokenizer, shared, config=hf.Qwen3VLConfig, text=None, vision=None):
    processor, older = _qwen2_vl(tokenizer, shared, hf.Qwen3VLProcessor)
    sizes = {"depth": 2, "hidden_size": 16, "intermediate_size": 32, "num_heads": 2, "patch_size": 4}
    sizes |= {"out_hidden_size": TEXT["hidden_size"], "num_position_embeddings": 16, "initializer_range": 0.3}
    common = {name: getattr(older.text_config, name) for name in [*TEXT, "vocab_size", "rope_parameters"]}
    return processor, config(
        text_config=common | {"head_dim": 8} | (text or {}),
        vision_config=sizes | ({"deepstack_visual_indexes": [0, 1]} if vision is None else vision),
        **{name: getattr(older, name) for name in QWEN_MARKS},
    )


def _qwen3_5(tokenizer, shared):
    text = {"layer_types": ["linear_attention", "full_attention"], "head_dim": 32}
    text |= dict.fromkeys(["linear_key_head_dim", "linear_value_head_dim"], 8)
    text |= dict.fromkeys(["linear_num_key_heads", "linear_num_value_heads"], 2)
    return _qwen3_vl(tokenizer, shared, hf.Qwen3_5Config, text, {})


GEMMA_MARKS = {"boi_token": "<boi>", "eoi_token": "<eoi>", "image_token": "<image>"}
GEMMA_TEXT = {
    **TEXT,
    "head_dim": 8,
    "sliding_window": 24,
    "layer_types": ["sliding_attention", "full_attention"],
}


def _gemma3(_, shared):
    tokenizer = _tokenizer(**GEMMA_MARKS)
    template = TEMPLATE.replace("<image>", "<boi>")
    processor = hf.Gemma3Processor(hf.Gemma3ImageProcessorPil(size=SQUARE), tokenizer, template, 4)
    return processor, hf.Gemma3Config(
        text_config={**GEMMA_TEXT, "vocab_size": len(tokenizer), "query_pre_attn_scalar": 12},
        vision_config=VISION,
        mm_tokens_per_image=4,
        image_token_index=shared["image_token_id"],
        initializer_range=0.3,
    )


def _gemma4(_, shared):
    tokenizer = _tokenizer(**GEMMA_MARKS, audio_token="<audio>", boa_token="<boa>", eoa_token="<eoa>")
    pictures = hf.Gemma4ImageProcessorPil(patch_size=4, max_soft_tokens=70)
    processor = without_video(hf.Gemma4Processor)(
        hf.Gemma4AudioFeatureExtractor(), pictures, tokenizer, None, TEMPLATE
    )
    vision = {name: VISION[name] for name in list(VISION)[:4]} | {"num_key_value_heads": 2, "head_dim": 8}
    per_layer = {"vocab_size_per_layer_input": len(tokenizer), "hidden_size_per_layer_input": 8}
    return processor, hf.Gemma4Config(
        text_config={**GEMMA_TEXT, "vocab_size": len(tokenizer), "global_head_dim": 8, **per_layer},
        vision_config=vision | {"patch_size": 4, "position_embedding_size": 128},
        image_token_id=shared["image_token_id"],
    )


def _lfm2_vl(tokenizer, shared):
    """Its image processor needs torchvision."""
    tokenizer.add_special_tokens({"extra_special_tokens": ["<|image_start|>", "<|image_end|>"]})
    pictures = hf.Lfm2VlImageProcessor(min_image_tokens=4, max_image_tokens=16, do_image_splitting=False)
    text = hf.Lfm2Config(vocab_size=len(tokenizer), layer_types=["conv", "full_attention"], **TEXT)
    vision = {name: VISION[name] for name in list(VISION)[:4]}
    config = hf.Lfm2VlConfig(vision_config=vision, projector_hidden_size=32, **shared | {"text_config": text})
    return hf.Lfm2VlProcessor(pictures, tokenizer, TEMPLATE), config


ON_THE_ENGINE = [
    *("idefics3", "smolvlm", "llava", "llava_onevision", "internvl"),
    *("qwen2_vl", "qwen2_5_vl", "qwen3_vl", "gemma3"),
]
ON_THE_PLAIN_PATH = ["llava_next", "qwen3_5", "gemma4"]
BUILDERS = {
    "smolvlm": _smolvlm,
    "llava_onevision": _llava_onevision,
    "internvl": _internvl,
    "qwen3_vl": _qwen3_vl,
    "qwen3_5": _qwen3_5,
    "gemma3": _gemma3,
    "gemma4": _gemma4,
    "lfm2_vl": _lfm2_vl,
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
    network = hf.AutoModelForImageTextToText.from_config(config)
    if architecture == "gemma3":
        # These start at zero, which would hide the image and the norms.
        for weight in (weight for weight in network.parameters() if not weight.any()):
            torch.nn.init.normal_(weight, std=0.3)
    network.save_pretrained(folder)
    processor.save_pretrained(folder)
    return folder
