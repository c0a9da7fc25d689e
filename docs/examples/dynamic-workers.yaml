# Workers join while it trains:
#   kubectl patch tfjob dynamic-workers --type merge -p '{"spec":{"tfReplicaSpecs":{"Worker":{"replicas":2}}}}'
apiVersion: kubeflow.org/v1
kind: TFJob
metadata:
  name: dynamic-workers
spec:
  enableDynamicWorker: true
  tfReplicaSpecs:
    Chief:
      template: &template
        spec:
          containers:
            - name: tensorflow
              image: tensorflow/tensorflow:2.21.0
              imagePullPolicy: IfNotPresent
              command: [python, /programs/between_graph.py]
              env: [{name: STEPS, value: "600"}]
              volumeMounts:
                - {name: programs, mountPath: /programs}
          volumes:
            - {name: programs, configMap: {name: example-programs}}
    PS: {template: *template}
    Worker: {replicas: 1, template: *template}
