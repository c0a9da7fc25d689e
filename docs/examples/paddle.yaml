# Two workers train in step. With no Master, Paddle runs in collective mode.
apiVersion: kubeflow.org/v1
kind: PaddleJob
metadata:
  name: paddle
spec:
  paddleReplicaSpecs:
    Worker:
      replicas: 2
      template:
        spec:
          containers:
            - name: paddle
              image: tfjob.test/paddle:1
              command: [python, -m, paddle.distributed.launch, --log_dir=/tmp/log, /programs/paddle_data_parallel.py]
              volumeMounts:
                - {name: programs, mountPath: /programs}
          volumes:
            - {name: programs, configMap: {name: example-programs}}
