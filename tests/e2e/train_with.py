"""Runs in a trainer's own environment: train_with.py TRIAL TASK.json writes result.json."""

import json
import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import torch
from opsmith_rl import Client, for_trl
from transformers import AutoTokenizer

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
TASK = json.loads(Path(sys.argv[2]).read_text())


def scripted_trainer(turns, chat_template=None, **arguments):
    """The real GRPOTrainer, around a tiny model whose `generate` gives each turn's texts."""
    from datasets import Dataset
    from transformers import LlamaConfig, LlamaForCausalLM
    from trl import GRPOConfig, GRPOTrainer

    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    tokenizer.chat_template = chat_template or tokenizer.chat_template
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 1}
    model = LlamaForCausalLM(LlamaConfig(vocab_size=len(tokenizer), max_position_embeddings=32768, **sizes))
    count = len(turns[0])

    def generate(input_ids, **_):
        texts = [text + tokenizer.eos_token for text in turns.pop(0)]
        assert len(texts) == len(input_ids)
        ids = tokenizer(texts, padding=True, padding_side="right", return_tensors="pt")["input_ids"]
        return torch.cat([input_ids, ids], dim=1)

    model.generate = generate
    batch = {"num_generations": count, "per_device_train_batch_size": 1, "gradient_accumulation_steps": count}
    config = GRPOConfig("out", use_cpu=True, bf16=False, max_steps=1, max_completion_length=8000, **batch)
    config.save_strategy = "no"
    rows = Dataset.from_list([for_trl.row_of(replace(Client().prompts()[0], system="Write a kernel."))])
    return GRPOTrainer(model, args=config, train_dataset=rows, processing_class=tokenizer, **arguments)


def step_of(trainer):
    before = trainer.model.lm_head.weight.detach().clone()
    trainer.train()
    [rewards] = trainer._logs["rewards"].values()
    return {
        "rewards": list(rewards),
        "advantages": list(trainer._logs["advantages"]),
        "completions": list(trainer._logs["completion"]),
        "has_learnt": not torch.equal(before, trainer.model.lm_head.weight),
    }


def trl_reward():
    class Troubled(Client):
        """The last of a group goes to the broken operator, so that the daemon leaves it unscored."""

        def judge_all(self, candidates):
            *others, last = candidates
            return super().judge_all([*others, replace(last, operator=TASK["operators"][-1])])

    return step_of(scripted_trainer([TASK["answers"]], reward_funcs=for_trl.Reward(Troubled())))


def trl_environment():
    from trl.chat_template_utils import qwen2_5_chat_template

    def spelt(turn):
        call = json.dumps({"name": "submit", "arguments": {"files": turn}})
        return turn if isinstance(turn, str) else f"<tool_call>\n{call}\n</tool_call>"

    turns = [[spelt(turn) for turn in batch] for batch in TASK["turns"]]
    return step_of(scripted_trainer(turns, qwen2_5_chat_template, environment_factory=for_trl.Environment))


def verl():
    import asyncio

    import numpy
    import verl
    from hydra import compose, initialize_config_dir
    from verl.trainer.ppo.ray_trainer import compute_advantage
    from verl.trainer.ppo.reward import load_reward_manager
    from verl.utils.dataset.rl_dataset import RLHFDataset, collate_fn

    with initialize_config_dir(str(Path(verl.__file__).parent / "trainer/config"), version_base=None):
        config = compose("ppo_trainer", TASK["settings"])
    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    dataset = RLHFDataset(config.data.train_files, tokenizer, config.data)
    rows = {row["reward_model"]["ground_truth"]: row for row in (dataset[index] for index in range(len(dataset)))}
    answers = tokenizer(TASK["answers"], padding=True, padding_side="right", return_tensors="pt")
    data = verl.DataProto.from_single_dict(
        {
            **collate_fn([rows[name] for name in TASK["operators"]]),
            "responses": answers["input_ids"],
            "attention_mask": answers["attention_mask"],
            "response_mask": answers["attention_mask"],
            "uid": numpy.array(["one"] * len(TASK["answers"]), dtype=object),
        }
    )

    async def score():
        manager = load_reward_manager(config, tokenizer)
        return await asyncio.gather(*(manager.run_single(data[index : index + 1]) for index in range(len(data))))

    rewards = [result["reward_score"] for result in asyncio.run(score())]
    data.batch["token_level_rewards"] = torch.zeros(answers["input_ids"].shape)
    data.batch["token_level_rewards"][:, 0] = torch.tensor(rewards)
    data = compute_advantage(data, config.algorithm.adv_estimator, config=config.algorithm)
    return {"rewards": rewards, "advantages": data.batch["advantages"][:, 0].tolist()}


def swift():
    from swift.dataset import load_dataset
    from swift.rl_core.advantage import compute_advantages
    from swift.rl_core.data import GRPOSample
    from swift.rl_core.grpo_algorithm import compute_rewards_per_func
    from swift.rlhf_trainers.utils import resolve_reward_funcs
    from swift.utils import import_external_file

    import_external_file(TASK["plugin"])
    count = len(TASK["answers"])
    functions, _ = resolve_reward_funcs(["opsmith"], SimpleNamespace(num_generations=count))
    rows = {row["operator"]: row for row in load_dataset(["prompts.jsonl"], remove_unused_columns=False)[0]}
    samples = [GRPOSample.from_row({**rows[name], "prompt_id": "one"}) for name in TASK["operators"]]
    for sample, answer in zip(samples, TASK["answers"]):
        sample.messages.append({"role": "assistant", "content": answer})
    scores = compute_rewards_per_func(samples, functions, None, torch.device("cpu"))
    advantages, rewards = compute_advantages(scores, torch.ones(1), count)
    return {"rewards": rewards.tolist(), "advantages": advantages.tolist()}


Path("result.json").write_text(json.dumps(globals()[sys.argv[1]]()))
