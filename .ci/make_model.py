"""Makes the model that the tests run in llama-server. Usage: make_model.py FOLDER

It converts SmolLM2-135M-Instruct to FOLDER/smollm2.gguf, unless that is there. If the download
fails, it says so and writes FOLDER/random.gguf, which follows a grammar but knows nothing.
"""

import json
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import gguf
import ml_dtypes  # noqa: F401 (It gives NumPy the type bfloat16, in which the weights come.)
import numpy as np
from huggingface_hub import snapshot_download
from numpy.typing import NDArray
from safetensors.numpy import load_file

REPOSITORY = "HuggingFaceTB/SmolLM2-135M-Instruct"
END = "<|im_end|>"
CALL = "<tool_call>"
SPECIAL_TOKENS = ["<|endoftext|>", "<|im_start|>", END]

Tensor: TypeAlias = NDArray[np.float32]


@dataclass
class Model:
    """A model of the Llama family, with its settings and tensors named as on Hugging Face."""

    config: dict[str, Any]
    tokens: list[str]
    merges: list[str]
    tensors: dict[str, Tensor]


def read_model(folder: Path) -> Model:
    tokenizer = json.loads((folder / "tokenizer.json").read_bytes())["model"]
    weights = load_file(folder / "model.safetensors")
    return Model(
        config=json.loads((folder / "config.json").read_bytes()),
        tokens=sorted(tokenizer["vocab"], key=tokenizer["vocab"].get),
        merges=tokenizer["merges"],
        tensors={name: tensor.astype(np.float32) for name, tensor in weights.items()},
    )


def random_model() -> Model:
    """Return a model of one layer, which writes ASCII one character at a time."""
    width = 64
    # The tokenizer spells a space as Ġ and a line break as Ċ. It needs at least one merge.
    tokens = [*SPECIAL_TOKENS, *map(chr, range(ord("!"), ord("~") + 1)), "Ġ", "Ċ", "ĠĠ", CALL]
    generator = np.random.default_rng(seed=1)

    def noise(rows: int) -> Tensor:
        return generator.normal(scale=0.02, size=(rows, width)).astype(np.float32)

    embeddings = noise(len(tokens))
    output = noise(len(tokens))
    # Pure noise would never end an answer. So one dimension is the same for every token, and makes
    # the model take the shortest way out that its grammar allows.
    embeddings[:, 0] = 1
    preferences = {END: 5, CALL: 4, '"': 3, "}": 2, "<": 1, "Ġ": -1, "ĠĠ": -1, "Ċ": -1}
    for token, preference in preferences.items():
        output[tokens.index(token), 0] = preference

    tensors = {"model.embed_tokens.weight": embeddings, "lm_head.weight": output}
    for name in ["norm", "layers.0.input_layernorm", "layers.0.post_attention_layernorm"]:
        tensors[f"model.{name}.weight"] = np.ones(width, np.float32)
    for name in ["q", "k", "v", "o"]:
        tensors[f"model.layers.0.self_attn.{name}_proj.weight"] = noise(width)
    for name in ["gate", "up", "down"]:
        tensors[f"model.layers.0.mlp.{name}_proj.weight"] = noise(width)
    config = {
        "hidden_size": width,
        "intermediate_size": width,
        "max_position_embeddings": 8192,
        "num_attention_heads": 1,
        "num_hidden_layers": 1,
        "num_key_value_heads": 1,
        "rms_norm_eps": 1e-5,
        "rope_theta": 10000,
    }
    return Model(config, tokens, ["Ġ Ġ"], tensors)


def interleave(tensor: Tensor, heads: int) -> Tensor:
    """Reorder each head's rows: llama.cpp pairs neighbours, and Hugging Face the two halves."""
    return tensor.reshape(heads, 2, -1, tensor.shape[1]).swapaxes(1, 2).reshape(tensor.shape)


def add_settings(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])


def add_tokenizer(writer: gguf.GGUFWriter, model: Model) -> None:
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(model.tokens)
    writer.add_token_merges(model.merges)
    kinds = dict.fromkeys(SPECIAL_TOKENS, gguf.TokenType.CONTROL)
    writer.add_token_types([kinds.get(token, gguf.TokenType.NORMAL) for token in model.tokens])
    writer.add_bos_token_id(0)
    writer.add_eos_token_id(model.tokens.index(END))
    writer.add_add_bos_token(False)


def add_tensors(writer: gguf.GGUFWriter, model: Model) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, model.config["num_hidden_layers"])
    eight_bits = gguf.GGMLQuantizationType.Q8_0
    for name, tensor in model.tensors.items():
        if "q_proj" in name:
            tensor = interleave(tensor, model.config["num_attention_heads"])
        if "k_proj" in name:
            tensor = interleave(tensor, model.config["num_key_value_heads"])
        gguf_name = names[name.removesuffix(".weight")] + ".weight"
        if tensor.ndim == 1:
            writer.add_tensor(gguf_name, tensor)
        else:
            writer.add_tensor(gguf_name, gguf.quantize(tensor, eight_bits), raw_dtype=eight_bits)


def write_model(model: Model, path: Path) -> None:
    """Write the file whole or not at all, since a later run trusts one that exists."""
    partial = path.with_suffix(".partial")
    writer = gguf.GGUFWriter(partial, "llama")
    add_settings(writer, model.config)
    add_tokenizer(writer, model)
    add_tensors(writer, model)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    partial.replace(path)


def main(folder: Path) -> None:
    trained = folder / "smollm2.gguf"
    if trained.exists():
        return
    folder.mkdir(parents=True, exist_ok=True)
    try:
        files = ["config.json", "tokenizer.json", "model.safetensors"]
        model = read_model(Path(snapshot_download(REPOSITORY, allow_patterns=files)))
    except Exception as error:  # The hub's client raises errors of several libraries.
        print(f"{REPOSITORY} is not available: {error}", file=sys.stderr)
        print("The tests will use random weights, and not judge the answers.", file=sys.stderr)
        write_model(random_model(), folder / "random.gguf")
        return
    write_model(model, trained)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
