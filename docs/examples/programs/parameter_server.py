"""Fits a small network with ParameterServerStrategy. Every role runs this file, and TF_CONFIG says which it is."""

import os
import signal
import time
from collections.abc import Iterator

import keras
import tensorflow as tf

EPOCHS = int(os.environ.get("EPOCHS", "10"))
STEPS_PER_EPOCH = 20
CHECKPOINTS = "/checkpoints"


def make_data(seed: int) -> tuple[tf.Tensor, tf.Tensor]:
    features = tf.random.stateless_normal([1024, 4], [seed, 0])
    return features, features @ tf.constant([[1.0], [-2.0], [0.5], [3.0]])


def make_model() -> keras.Model:
    return keras.Sequential([keras.Input([4]), keras.layers.Dense(16, "tanh"), keras.layers.Dense(1)])


def loss_of(model: keras.Model, features: tf.Tensor, labels: tf.Tensor) -> tf.Tensor:
    return tf.reduce_mean(tf.square(model(features) - labels))


def stop_on_sigterm() -> None:
    """Call it after TensorFlow has set up its own handler, which would train on until the pod is killed."""
    signal.signal(signal.SIGTERM, lambda *_: os._exit(143))


def serve(cluster: tf.distribute.cluster_resolver.TFConfigClusterResolver) -> None:
    """Workers and parameter servers never exit. The operator removes them when the job ends."""
    _server = tf.distribute.Server(cluster.cluster_spec(), cluster.task_type, cluster.task_id, protocol="grpc")
    stop_on_sigterm()
    print("serving", flush=True)
    # Unlike Server.join, this lets the signal handler run.
    signal.pause()


def coordinate(cluster: tf.distribute.cluster_resolver.TFConfigClusterResolver) -> None:
    strategy = tf.distribute.ParameterServerStrategy(cluster)
    coordinator = tf.distribute.coordinator.ClusterCoordinator(strategy)
    stop_on_sigterm()
    # Keras 3's model.fit does not work under this strategy, so the loop is our own.
    with strategy.scope():
        model, epoch = make_model(), tf.Variable(0)
    manager = tf.train.CheckpointManager(tf.train.Checkpoint(model=model, epoch=epoch), CHECKPOINTS, EPOCHS)
    if manager.restore_or_initialize():
        print(f"resumed after epoch {epoch.numpy()}", flush=True)

    def learn(features: tf.Tensor, labels: tf.Tensor) -> tf.Tensor:
        with tf.GradientTape() as tape:
            loss = loss_of(model, features, labels)
        for weight, gradient in zip(model.weights, tape.gradient(loss, model.weights), strict=True):
            weight.value.assign_sub(0.01 * gradient)
        return loss

    @tf.function
    def step(batches: Iterator[tuple[tf.Tensor, tf.Tensor]]) -> tf.Tensor:
        return strategy.run(learn, next(batches))

    def dataset() -> tf.data.Dataset:
        return tf.data.Dataset.from_tensor_slices(make_data(seed=1)).repeat().batch(64)

    batches = iter(coordinator.create_per_worker_dataset(dataset))
    while epoch.numpy() < EPOCHS:
        losses = [coordinator.schedule(step, (batches,)) for _ in range(STEPS_PER_EPOCH)]
        coordinator.join()
        manager.save(epoch.assign_add(1))
        # The workers update the weights out of step, so one batch's loss can jump far above the epoch's mean.
        print(f"epoch {epoch.numpy()} loss {tf.reduce_mean(coordinator.fetch(losses)):.4f}", flush=True)
        # Stands in for the time that a real epoch takes.
        time.sleep(0.5)


def evaluate() -> None:
    stop_on_sigterm()
    model, epoch = make_model(), tf.Variable(0)
    for path in tf.train.checkpoints_iterator(CHECKPOINTS):
        tf.train.Checkpoint(model=model, epoch=epoch).restore(path).expect_partial()
        print(f"epoch {epoch.numpy()} validation loss {loss_of(model, *make_data(seed=2)):.4f}", flush=True)
        if epoch.numpy() >= EPOCHS:
            return


def main() -> None:
    # Lets the chief notice a lost worker and go on without it.
    os.environ["GRPC_FAIL_FAST"] = "use_caller"
    cluster = tf.distribute.cluster_resolver.TFConfigClusterResolver()
    if cluster.task_type == "chief":
        coordinate(cluster)
    elif cluster.task_type == "evaluator":
        evaluate()
    else:
        serve(cluster)


if __name__ == "__main__":
    main()
