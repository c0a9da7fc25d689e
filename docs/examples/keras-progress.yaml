# Reports its progress, which `kubectl get tfjobs -o wide` shows, and fails if it hangs.
apiVersion: kubeflow.org/v1
kind: TFJob
metadata:
  name: keras-progress
spec:
  runPolicy:
    reportProgress: true
    stallTimeoutSeconds: 600
  tfReplicaSpecs:
    Worker:
      template:
        spec:
          containers:
            - name: tensorflow
              image: tensorflow/tensorflow:2.21.0
              imagePullPolicy: IfNotPresent
              command: [python, /programs/keras_progress.py]
              env: [{name: EPOCHS, value: "20"}]
              volumeMounts: [{name: programs, mountPath: /programs}]
          volumes: [{name: programs, configMap: {name: example-programs}}]
