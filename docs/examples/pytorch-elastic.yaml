# Resize it while it trains: kubectl scale pytorchjob pytorch-elastic --replicas 2
apiVersion: kubeflow.org/v1
kind: PyTorchJob
metadata:
  name: pytorch-elastic
spec:
  nprocPerNode: "1"
  elasticPolicy:
    minReplicas: 1
    maxReplicas: 3
    maxRestarts: 10
    rdzvConf:
      # How long a round waits for more workers once it has enough. The default is 30 s.
      - {key: last_call_timeout, value: "3"}
  pytorchReplicaSpecs:
    Worker:
      replicas: 1
      template:
        spec:
          containers:
            - name: pytorch
              image: pytorch/pytorch:latest
              imagePullPolicy: IfNotPresent
              command: [torchrun, /programs/pytorch_ddp.py]
              env: [{name: EPOCHS, value: "60"}]
              volumeMounts:
                - {name: programs, mountPath: /programs}
                - {name: checkpoints, mountPath: /checkpoints}
          volumes:
            - {name: programs, configMap: {name: example-programs}}
            - {name: checkpoints, persistentVolumeClaim: {claimName: pytorch-elastic}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: pytorch-elastic
spec:
  accessModes: [ReadWriteMany]
  resources: {requests: {storage: 1Gi}}
