"""Fits a small network with MultiWorkerMirroredStrategy, and resumes from its checkpoint after a restart."""

import os
import signal
import tempfile
import time

import keras
import tensorflow as tf

EPOCHS = int(os.environ.get("EPOCHS", "10"))
STEPS_PER_EPOCH = 20
CHECKPOINTS = "/checkpoints"


def main() -> None:
    strategy = tf.distribute.MultiWorkerMirroredStrategy()
    # The strategy has just installed a handler that would train on until the pod is killed.
    signal.signal(signal.SIGTERM, lambda *_: os._exit(143))
    rank = strategy.cluster_resolver.task_id
    keras.utils.set_random_seed(1)
    # Keras 3's model.fit does not work under this strategy, so the loop is our own.
    with strategy.scope():
        model = keras.Sequential([keras.Input([4]), keras.layers.Dense(16, "tanh"), keras.layers.Dense(1)])
        optimizer, epoch = keras.optimizers.SGD(0.01), tf.Variable(0)
        optimizer.build(model.trainable_variables)

    # Every worker must take part in saving, but only worker 0's copy is kept.
    checkpoint = tf.train.Checkpoint(model=model, optimizer=optimizer, epoch=epoch)
    manager = tf.train.CheckpointManager(checkpoint, CHECKPOINTS if rank == 0 else tempfile.mkdtemp(), 2)
    if latest := tf.train.latest_checkpoint(CHECKPOINTS):
        checkpoint.restore(latest)
        print(f"attempt {os.environ.get('JOB_ATTEMPT')} resumed after epoch {epoch.numpy()}", flush=True)

    def error(seed: list[tf.Tensor | int]) -> tf.Tensor:
        features = tf.random.stateless_normal([64, 4], seed)
        labels = features @ tf.constant([[1.0], [-2.0], [0.5], [3.0]])
        return tf.reduce_mean(tf.square(model(features) - labels))

    def learn(number: tf.Tensor) -> tf.Tensor:
        # Each batch follows from the step's number, so a resumed run ends exactly as an unbroken one does.
        with tf.GradientTape() as tape:
            loss = error([number, rank]) / strategy.num_replicas_in_sync
        optimizer.apply(tape.gradient(loss, model.trainable_variables), model.trainable_variables)
        return loss

    @tf.function
    def step(number: tf.Tensor) -> tf.Tensor:
        return strategy.reduce("SUM", strategy.run(learn, (number,)), axis=None)

    for done in range(int(epoch.numpy()), EPOCHS):
        losses = [step(tf.constant(done * STEPS_PER_EPOCH + number)) for number in range(STEPS_PER_EPOCH)]
        epoch.assign(done + 1)
        manager.save(done + 1)
        print(f"epoch {done + 1} loss {losses[-1]:.6f}", flush=True)
        # Stands in for the time that a real epoch takes.
        time.sleep(0.5)
    print(f"validation loss {error([-1, -1]):.6f}", flush=True)


if __name__ == "__main__":
    main()
