"""Saves GPT-2's residual stream for the tokens of a text file, as shuffled rows of a float16 NPY file."""

import argparse
from pathlib import Path

import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer  # type: ignore[import-not-found]

SEQUENCES_A_BATCH = 32


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", type=Path, help="in UTF-8")
    parser.add_argument("-o", "--output", type=Path, required=True)
    parser.add_argument(
        "--model", default="openai-community/gpt2", help="a GPT-2's name on Hugging Face, or its folder"
    )
    parser.add_argument("--blocks", type=int, default=8, help="take the stream after this many blocks")
    parser.add_argument("--length", type=int, default=128, help="the tokens of a sequence")
    parser.add_argument("--rows", type=int, default=1_000_000, help="the most to save")
    return parser.parse_args()


def load_first_blocks(name: str, blocks: int, length: int) -> torch.nn.Module:
    model = AutoModel.from_pretrained(name)
    if not 0 <= blocks <= len(model.h) or not 2 <= length <= model.config.n_positions:
        raise SystemExit(
            f"{name} has {len(model.h)} blocks, and takes 2 to {model.config.n_positions} tokens."
        )
    model.h, model.ln_f = model.h[:blocks], torch.nn.Identity()
    return model.eval().requires_grad_(False).to("cuda" if torch.cuda.is_available() else "cpu")


def main() -> None:
    options = parse_arguments()
    model = load_first_blocks(options.model, options.blocks, options.length)
    tokenizer = AutoTokenizer.from_pretrained(options.model)
    tokens = torch.tensor(tokenizer(options.text.read_text("utf-8"), verbose=False).input_ids)
    # A sequence's first token is left out, because its activations are tens of times as large as the others'.
    kept = options.length - 1
    count = min(len(tokens) // options.length, options.rows // kept)
    if count < 1:
        raise SystemExit(f"One sequence needs {options.length} tokens of text, and gives {kept} rows.")
    sequences = tokens[: count * options.length].view(count, -1)
    places = np.random.default_rng(1).permutation(count * kept).reshape(count, kept)
    rows = np.lib.format.open_memmap(options.output, "w+", np.float16, (places.size, model.config.n_embd))
    for first in range(0, count, SEQUENCES_A_BATCH):
        batch = slice(first, first + SEQUENCES_A_BATCH)
        stream = model(sequences[batch].to(model.device), use_cache=False).last_hidden_state
        rows[places[batch]] = stream[:, 1:].half().cpu().numpy()
    rows.flush()
    print(f"wrote {rows.shape[0]} rows of {rows.shape[1]} values to {options.output}")


if __name__ == "__main__":
    main()
