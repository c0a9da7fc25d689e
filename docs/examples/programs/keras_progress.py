"""Fits a small Keras model, with a callback that reports its progress to the job's status."""

import json
import os
import ssl
import time
import urllib.request
from pathlib import Path

import keras
import numpy

EPOCHS = int(os.environ.get("EPOCHS", "20"))


def report(status: dict[str, object]) -> None:
    """Does nothing outside a job that sets reportProgress, and never stops the training."""
    url = os.environ.get("KUBEFLOW_TRAINER_SERVER_URL")
    if not url:
        return
    try:
        # The kubelet renews the token, so it is read each time.
        token = Path(os.environ["KUBEFLOW_TRAINER_SERVER_TOKEN"]).read_text()
        context = ssl.create_default_context(cafile=os.environ["KUBEFLOW_TRAINER_SERVER_CA_CERT"])
        body = json.dumps({"trainerStatus": status}).encode()
        request = urllib.request.Request(url, body, {"Authorization": f"Bearer {token}"})
        urllib.request.urlopen(request, context=context, timeout=5).close()
    except OSError as error:
        print(f"cannot report progress: {error}")


def progress_callback(epochs: int) -> keras.callbacks.Callback:
    started = time.monotonic()

    def on_epoch_end(epoch: int, logs: dict[str, float]) -> None:
        done = (epoch + 1) / epochs
        seconds_left = (time.monotonic() - started) * (1 - done) / done
        metrics = [{"name": name, "value": f"{value:.6g}"} for name, value in logs.items()]
        report({"progressPercentage": 100 * done, "estimatedRemainingSeconds": seconds_left, "metrics": metrics})

    return keras.callbacks.LambdaCallback(on_epoch_end=on_epoch_end)


def main() -> None:
    features = numpy.random.default_rng(1).normal(size=(2048, 4))
    model = keras.Sequential([keras.Input([4]), keras.layers.Dense(1)])
    model.compile("sgd", "mse")
    model.fit(features, features @ [1, -2, 0.5, 3], epochs=EPOCHS, verbose=2, callbacks=[progress_callback(EPOCHS)])


if __name__ == "__main__":
    main()
