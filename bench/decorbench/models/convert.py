"""Converts SmolLM2's safetensors to GGUF, a few rows at a time and without torch."""

import json
import math
from contextlib import closing
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from gguf import GGMLQuantizationType as Kind
from gguf.utility import LocalTensor, SafetensorsLocal
from numpy.typing import NDArray

from decorbench.progress import Advance

_ROWS_AT_ONCE = 256


def convert(source: Path, target: Path, quantisation: str, advance: Advance) -> None:
    config = json.loads((source / "config.json").read_bytes())
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    tensors = {
        str(names.get_name(name, try_suffixes=(".weight",))): tensor
        for name, tensor in SafetensorsLocal(source / "model.safetensors").tensors.items()
    }
    kinds = {name: _kind(name, Kind[quantisation]) for name in tensors}
    with closing(gguf.GGUFWriter(target, "llama")) as writer:
        _describe_network(writer, config)
        _describe_tokenizer(writer, source)
        for name, tensor in tensors.items():
            shape = gguf.quant_shape_to_byte_shape(tensor.shape, kinds[name])
            writer.add_tensor_info(name, shape, np.dtype(np.uint8), math.prod(shape), kinds[name])
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_ti_data_to_file()
        for name, tensor in tensors.items():
            rows = _quantised(tensor, kinds[name])
            if name.endswith(("attn_q.weight", "attn_k.weight")):
                rows = _interleaved(rows, config["hidden_size"] // config["num_attention_heads"])
            writer.write_tensor_data(rows)
            advance(tensor.data_range.size)


def _kind(name: str, usual: Kind) -> Kind:
    if name.endswith("norm.weight"):
        return Kind.F32
    # The embeddings are also the output layer, where lost precision costs most.
    return Kind.Q8_0 if name == "token_embd.weight" else usual


def _quantised(tensor: LocalTensor, kind: Kind) -> NDArray[Any]:
    rows = tensor.mmap_bytes().reshape(-1, tensor.shape[-1] * 2)
    pieces = (rows[at : at + _ROWS_AT_ONCE] for at in range(0, len(rows), _ROWS_AT_ONCE))
    return np.concatenate(
        [gguf.quantize(gguf.dequantize(piece, Kind.BF16), kind) for piece in pieces]
    )


def _interleaved(rows: NDArray[Any], head_size: int) -> NDArray[Any]:
    """llama.cpp rotates neighbouring rows of a head, where transformers pairs its two halves."""
    return rows.reshape(-1, 2, head_size // 2, rows.shape[1]).swapaxes(1, 2).reshape(rows.shape)


def _describe_network(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])


def _describe_tokenizer(writer: gguf.GGUFWriter, source: Path) -> None:
    tokenizer = json.loads((source / "tokenizer.json").read_bytes())
    ids = tokenizer["model"]["vocab"]
    tokens = sorted(ids, key=ids.get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens]
    )
    gguf.SpecialVocab(source, load_merges=True).add_to_gguf(writer, quiet=True)
