# A master and a worker train in step. If either fails, both start again from the last checkpoint.
apiVersion: kubeflow.org/v1
kind: PyTorchJob
metadata:
  name: pytorch-ddp
spec:
  nprocPerNode: "1"
  runPolicy:
    backoffLimit: 3
  pytorchReplicaSpecs:
    Master:
      template: &template
        spec:
          containers:
            - name: pytorch
              image: pytorch/pytorch:latest
              imagePullPolicy: IfNotPresent
              command: [torchrun, /programs/pytorch_ddp.py]
              env: [{name: EPOCHS, value: "50"}]
              volumeMounts:
                - {name: programs, mountPath: /programs}
                - {name: checkpoints, mountPath: /checkpoints}
          volumes:
            - {name: programs, configMap: {name: example-programs}}
            - {name: checkpoints, persistentVolumeClaim: {claimName: pytorch-ddp}}
    Worker: {replicas: 1, template: *template}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: pytorch-ddp
spec:
  accessModes: [ReadWriteMany]
  resources: {requests: {storage: 1Gi}}
