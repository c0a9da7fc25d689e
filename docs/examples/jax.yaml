# Two workers train in step. Worker 0 also runs the coordinator.
apiVersion: kubeflow.org/v1
kind: JAXJob
metadata:
  name: jax
spec:
  jaxReplicaSpecs:
    Worker:
      replicas: 2
      template:
        spec:
          containers:
            - name: jax
              image: tfjob.test/jax:1
              command: [python, /programs/jax_data_parallel.py]
              env: [{name: EPOCHS, value: "10"}]
              volumeMounts:
                - {name: programs, mountPath: /programs}
          volumes:
            - {name: programs, configMap: {name: example-programs}}
