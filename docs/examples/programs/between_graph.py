"""Fits a line in TensorFlow 1's style: each trainer builds its own graph over variables on the parameter server.

No trainer talks to another, so workers can join while it runs.
"""

import json
import os
import signal
import time

import tensorflow.compat.v1 as tf

STEPS = int(os.environ.get("STEPS", "200"))


def main() -> None:
    tf.disable_v2_behavior()
    config = json.loads(os.environ["TF_CONFIG"])
    role, index = config["task"]["type"], config["task"]["index"]
    name = f"{role}_{index}"
    cluster = tf.train.ClusterSpec(config["cluster"])
    server = tf.distribute.Server(cluster, role, index)
    signal.signal(signal.SIGTERM, lambda *_: os._exit(143))
    if role == "ps":
        signal.pause()

    with tf.device("/job:ps/task:0"):
        weights, step = tf.Variable(tf.zeros([4, 1])), tf.train.get_or_create_global_step()
    with tf.device(f"/job:{name}/task:0"):
        features = tf.random.normal([64, 4])
        loss = tf.reduce_mean(tf.square(features @ weights - features @ [[1.0], [-2.0], [0.5], [3.0]]))
        learn = tf.train.GradientDescentOptimizer(0.01).minimize(loss, step)

    # The server has never heard of a worker that joined late, so each session tells it who is calling.
    peers = tf.train.ClusterSpec({"ps": cluster.job_tasks("ps"), name: [cluster.task_address(role, index)]})
    settings = tf.ConfigProto(cluster_def=peers.as_cluster_def())
    settings.experimental.share_session_state_in_clusterspec_propagation = True
    with tf.Session(server.target, config=settings) as session:
        if role != "worker":
            session.run(tf.global_variables_initializer())
        while session.run(tf.report_uninitialized_variables()).size:
            time.sleep(0.2)
        own_steps = 0
        while (done := session.run(step)) < STEPS:
            _, value = session.run([learn, loss])
            if own_steps % 20 == 0:
                print(f"step {done} loss {value:.4f}", flush=True)
            own_steps += 1
            # Stands in for the time that a real step takes.
            time.sleep(0.1)
        print(f"took {own_steps} of {STEPS} steps; final loss {session.run(loss):.4f}", flush=True)


if __name__ == "__main__":
    main()
