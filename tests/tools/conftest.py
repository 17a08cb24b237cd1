"""Tiny networks with random weights, saved as real checkpoints."""

import string

import pytest


def _clip_tokenizer(hf):
    letters = [*string.ascii_lowercase, *(f"{letter}</w>" for letter in string.ascii_lowercase)]
    vocabulary = {
        token: index for index, token in enumerate(["!", *letters, "<|startoftext|>", "<|endoftext|>"])
    }
    return hf.CLIPTokenizer(vocab=vocabulary, merges=[], pad_token="!", model_max_length=16)


SMALL = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
CLIP_TEXT = {**SMALL, "vocab_size": 55, "max_position_embeddings": 16, "bos_token_id": 53, "eos_token_id": 54}


def _owl(hf, family="OwlViT"):
    vision = {**SMALL, "image_size": 32, "patch_size": 8}
    config = getattr(hf, f"{family}Config")(text_config=CLIP_TEXT, vision_config=vision, projection_dim=16)
    network = getattr(hf, f"{family}ForObjectDetection")(config)
    # The library's own initial weights saturate every box and score.
    for name, weight in network.named_parameters():
        if "_head" in name:
            weight.data.normal_(0, 0.15)
    pictures = getattr(hf, f"{family}ImageProcessorPil")(size={"height": 32, "width": 32})
    return network, getattr(hf, f"{family}Processor")(pictures, _clip_tokenizer(hf))


def _grounding_dino(hf):
    # The network knows its separators by their numbers in BERT's vocabulary.
    known = {
        0: "[PAD]",
        100: "[UNK]",
        101: "[CLS]",
        102: "[SEP]",
        103: "[MASK]",
        1012: ".",
        5: "cat",
        6: "dog",
    }
    tokenizer = hf.BertTokenizer(vocab={known.get(index, f"w{index}"): index for index in range(1030)})
    config = hf.GroundingDinoConfig(
        backbone_config=hf.SwinConfig(
            embed_dim=8, depths=[1, 1], num_heads=[1, 1], window_size=2, out_indices=[1, 2]
        ),
        text_config={**SMALL, "model_type": "bert", "vocab_size": 1030},
        d_model=32,
        encoder_layers=1,
        decoder_layers=2,
        encoder_ffn_dim=16,
        decoder_ffn_dim=16,
        encoder_attention_heads=2,
        decoder_attention_heads=2,
        num_feature_levels=2,
        num_queries=10,
        max_text_len=32,
    )
    pictures = hf.GroundingDinoImageProcessorPil(size={"shortest_edge": 48, "longest_edge": 64})
    return hf.GroundingDinoForObjectDetection(config), hf.GroundingDinoProcessor(pictures, tokenizer)


def _sam(hf):
    shape = {"image_size": 64, "patch_size": 8}
    config = hf.SamConfig(
        vision_config={**SMALL, **shape, "output_channels": 16, "mlp_dim": 16, "num_pos_feats": 8},
        prompt_encoder_config={**shape, "hidden_size": 16},
        mask_decoder_config={"hidden_size": 16, "mlp_dim": 16, "num_attention_heads": 2},
    )
    pictures = hf.SamImageProcessorPil(size={"longest_edge": 64}, pad_size={"height": 64, "width": 64})
    return hf.SamModel(config), pictures


def _depth_anything(hf):
    backbone = hf.Dinov2Config(
        hidden_size=16,
        num_hidden_layers=2,
        num_attention_heads=2,
        image_size=56,
        out_indices=[1, 2],
        reshape_hidden_states=False,
    )
    config = hf.DepthAnythingConfig(
        backbone_config=backbone,
        reassemble_hidden_size=16,
        reassemble_factors=[2, 1],
        neck_hidden_sizes=[8, 8],
        fusion_hidden_size=8,
        head_hidden_size=8,
        initializer_range=0.2,
    )
    pictures = hf.DPTImageProcessorPil(
        size={"height": 56, "width": 56}, keep_aspect_ratio=True, ensure_multiple_of=14
    )
    return hf.DepthAnythingForDepthEstimation(config), pictures


def _stable_diffusion(hf):
    diffusers = pytest.importorskip("diffusers")
    unet = diffusers.UNet2DConditionModel(
        sample_size=8,
        block_out_channels=(8,),
        down_block_types=("CrossAttnDownBlock2D",),
        up_block_types=("CrossAttnUpBlock2D",),
        mid_block_type=None,
        layers_per_block=1,
        cross_attention_dim=16,
        norm_num_groups=4,
        attention_head_dim=2,
    )
    pipeline = diffusers.StableDiffusionPipeline(
        vae=diffusers.AutoencoderKL(block_out_channels=(8,), norm_num_groups=4),
        text_encoder=hf.CLIPTextModel(hf.CLIPTextConfig(**CLIP_TEXT)),
        tokenizer=_clip_tokenizer(hf),
        unet=unet,
        scheduler=diffusers.DDIMScheduler(steps_offset=1, clip_sample=False),
        safety_checker=None,
        feature_extractor=None,
        requires_safety_checker=False,
    )
    return (pipeline,)


BUILDERS = {
    "owlvit": _owl,
    "owlv2": lambda hf: _owl(hf, "Owlv2"),
    "grounding-dino": _grounding_dino,
    "sam": _sam,
    "depth": _depth_anything,
    "diffusion": _stable_diffusion,
}


@pytest.fixture(scope="session")
def checkpoint(tmp_path_factory):
    """A function from a name in BUILDERS to a folder."""
    torch, hf = pytest.importorskip("torch"), pytest.importorskip("transformers")
    root = tmp_path_factory.mktemp("networks")

    def folder_of(name):
        if not (root / name).exists():
            torch.manual_seed(0)
            for part in BUILDERS[name](hf):
                part.save_pretrained(root / name)
        return str(root / name)

    return folder_of
