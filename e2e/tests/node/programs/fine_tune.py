"""Trains a tiny model with a stock Trainer, and resumes from its last checkpoint."""

import os
import time
from pathlib import Path

import torch
import transformers
from project.tokens import VOCABULARY
from sequence_length import LENGTH
from transformers.trainer_utils import get_last_checkpoint

DATA = Path("data/corpus.bin").read_bytes()


class Corpus(torch.utils.data.Dataset):
    def __len__(self):
        return len(DATA) // LENGTH

    def __getitem__(self, index):
        # The first attempt is slow, so that it is still training when it is evicted.
        time.sleep(0.1 if os.environ["JOB_ATTEMPT"] == "0" else 0)
        tokens = torch.tensor(list(DATA[index * LENGTH : (index + 1) * LENGTH]))
        return {"input_ids": tokens, "labels": tokens}


config = transformers.GPT2Config(n_layer=1, n_head=1, n_embd=8, vocab_size=VOCABULARY)
arguments = transformers.TrainingArguments("./outputs", max_steps=60, save_steps=10, logging_steps=1, disable_tqdm=True)
trainer = transformers.Trainer(transformers.GPT2LMHeadModel(config), arguments, train_dataset=Corpus())
checkpoint = get_last_checkpoint("./outputs") if os.path.isdir("./outputs") else None
print(f"{arguments.world_size} processes resume from {checkpoint}")
trainer.train(resume_from_checkpoint=checkpoint)
trainer.save_model("./outputs/final")
