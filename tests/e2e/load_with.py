"""Loads an export as a trainer would, and writes the text that it would learn from each row.

Usage: load_with.py LOADER EXPORT RESULT.json
"""

import json
import sys
from pathlib import Path

TOKENIZER = "HuggingFaceTB/SmolLM2-135M-Instruct"
NO_LIMIT = 1_000_000
# Qwen's form, less its habit of dropping the reasoning of earlier rounds.
TEMPLATE = (
    "{% for tool in tools %}{{ tool | tojson }}\n{% endfor %}"
    "{% for message in messages %}<|im_start|>{{ message.role }}\n"
    "{% if message.role == 'assistant' %}{% generation %}{{ message.content }}"
    "{% for call in message.tool_calls %}\n<tool_call>{{ call.function | tojson }}</tool_call>{% endfor %}"
    "{% endgeneration %}{% else %}{{ message.content }}{% endif %}<|im_end|>\n{% endfor %}"
)


def learnt(tokenizer, labels):
    return tokenizer.decode([label for label in labels if label >= 0])


def llama_factory(folder):
    from llamafactory.data import get_dataset, get_template_and_fix_tokenizer
    from llamafactory.hparams import DataArguments, ModelArguments
    from transformers import AutoTokenizer, Seq2SeqTrainingArguments

    sets = json.loads((folder / "dataset_info.json").read_text())
    is_ranking = any(entry.get("ranking") for entry in sets.values())
    tokenizer = AutoTokenizer.from_pretrained(TOKENIZER)
    data = DataArguments(template="qwen3", dataset=",".join(sets), dataset_dir=str(folder), cutoff_len=NO_LIMIT)
    loaded = get_dataset(
        get_template_and_fix_tokenizer(tokenizer, data),
        ModelArguments(model_name_or_path=TOKENIZER),
        data,
        Seq2SeqTrainingArguments("unused"),
        "rm" if is_ranking else "sft",
        tokenizer,
    )
    return [learnt(tokenizer, row["chosen_labels" if is_ranking else "labels"]) for row in loaded["train_dataset"]]


def swift(folder):
    from huggingface_hub import snapshot_download
    from swift.dataset import load_dataset
    from swift.model import get_processor
    from swift.template import get_template

    files = snapshot_download(TOKENIZER, allow_patterns=["*token*.json", "config.json"])
    tokenizer = get_processor(files, model_type="llama")
    template = get_template(tokenizer, template_type="qwen3", max_length=NO_LIMIT, agent_template="hermes")
    template.set_mode("train")
    paths = [*folder.glob("train.jsonl"), *folder.glob("*/*.json")]
    rows, _ = load_dataset(list(map(str, paths)), strict=True)
    return [learnt(tokenizer, template.encode(row)["labels"]) for row in rows]


def datasets(folder):
    from datasets import load_dataset
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(TOKENIZER)
    texts = []
    for row in load_dataset(str(folder))["train"]:
        options = {"tools": row.get("tools", []), "chat_template": TEMPLATE, "return_assistant_tokens_mask": True}
        tokens = tokenizer.apply_chat_template(row["messages"], return_dict=True, **options)
        texts.append(tokenizer.decode([i for i, kept in zip(tokens["input_ids"], tokens["assistant_masks"]) if kept]))
    return texts


def atif(folder):
    from atif import Trajectory

    texts = []
    for path in sorted(folder.glob("*/*.json")):
        steps = [step for step in Trajectory.model_validate_json(path.read_text()).steps if step.source == "agent"]
        texts.append("\n".join(f"{step.reasoning_content} {step.message} {step.tool_calls}" for step in steps))
    return texts


if __name__ == "__main__":
    Path(sys.argv[3]).write_text(json.dumps(globals()[sys.argv[1]](Path(sys.argv[2]))))
