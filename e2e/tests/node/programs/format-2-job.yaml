# What `kubectl train run` stored in format 2.
apiVersion: kubeflow.org/v1
kind: TFJob
metadata:
  annotations:
    training.kubeflow.org/code: train-code-32494e423032f83d
  name: old
spec:
  runPolicy:
    backoffLimit: 3
    reportProgress: true
    restartScope: Job
  successPolicy: AllWorkers
  tfReplicaSpecs:
    Worker:
      replicas: 1
      template:
        metadata:
          labels:
            istio.io/dataplane-mode: none
            sidecar.istio.io/inject: "false"
        spec:
          containers:
          - args:
            - first
            command:
            - ./go.sh
            image: tfjob.test/shell:1
            name: tensorflow
            volumeMounts:
            - mountPath: /workspace
              name: workspace
            - mountPath: /dev/shm
              name: shared-memory
            - mountPath: /workspace/go.sh
              name: code
              subPath: go.sh
            - mountPath: /workspace/lib
              name: code
              subPath: lib
            workingDir: /workspace
          volumes:
          - emptyDir: {}
            name: workspace
          - emptyDir:
              medium: Memory
            name: shared-memory
          - configMap:
              defaultMode: 365
              items:
              - key: file-0
                path: go.sh
              - key: file-1
                path: lib/greeting.txt
              name: train-code-32494e423032f83d
            name: code
---
apiVersion: v1
data:
  file-0: |
    #!/bin/sh
    echo "$(cat /workspace/lib/greeting.txt) $1 from $PWD"; echo weights >model
  file-1: |
    hello
immutable: true
kind: ConfigMap
metadata:
  name: train-code-32494e423032f83d
