# Two workers train in step. If either fails, both start again from the last checkpoint.
apiVersion: kubeflow.org/v1
kind: TFJob
metadata:
  name: all-reduce
spec:
  successPolicy: AllWorkers
  runPolicy:
    backoffLimit: 3
  tfReplicaSpecs:
    Worker:
      replicas: 2
      restartPolicy: OnFailure
      template:
        spec:
          containers:
            - name: tensorflow
              image: tensorflow/tensorflow:2.21.0
              imagePullPolicy: IfNotPresent
              command: [python, /programs/all_reduce.py]
              env: [{name: EPOCHS, value: "10"}]
              volumeMounts:
                - {name: programs, mountPath: /programs}
                - {name: checkpoints, mountPath: /checkpoints}
          volumes:
            - {name: programs, configMap: {name: example-programs}}
            - {name: checkpoints, persistentVolumeClaim: {claimName: all-reduce}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: all-reduce
spec:
  accessModes: [ReadWriteMany]
  resources: {requests: {storage: 1Gi}}
