# A chief trains on two workers and a parameter server, while an evaluator scores its checkpoints.
apiVersion: kubeflow.org/v1
kind: TFJob
metadata:
  name: parameter-server
spec:
  runPolicy:
    backoffLimit: 6
    # The workers never exit, so they take all of this time. The evaluator needs it for the last checkpoint.
    cleanPodGraceSeconds: 15
  tfReplicaSpecs:
    Chief:
      # A lost parameter server makes the chief exit. It then starts again from its checkpoint.
      restartPolicy: OnFailure
      template: &template
        spec:
          containers:
            - name: tensorflow
              image: tensorflow/tensorflow:2.21.0
              imagePullPolicy: IfNotPresent
              command: [python, /programs/parameter_server.py]
              env: [{name: EPOCHS, value: "10"}]
              volumeMounts:
                - {name: programs, mountPath: /programs}
                - {name: checkpoints, mountPath: /checkpoints}
          volumes:
            - {name: programs, configMap: {name: example-programs}}
            - {name: checkpoints, persistentVolumeClaim: {claimName: parameter-server}}
    PS: {restartPolicy: OnFailure, template: *template}
    Worker: {replicas: 2, restartPolicy: OnFailure, template: *template}
    Evaluator: {restartPolicy: OnFailure, template: *template}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: parameter-server
spec:
  accessModes: [ReadWriteMany]
  resources: {requests: {storage: 1Gi}}
