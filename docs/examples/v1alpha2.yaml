# A job as it was written in 2018. `tfjob-operator convert` prints it as v1.
apiVersion: kubeflow.org/v1alpha2
kind: TFJob
metadata:
  name: v1alpha2
spec:
  cleanPodPolicy: Running
  tfReplicaSpecs:
    Master:
      template: &template
        spec:
          containers:
            - name: tensorflow
              image: tensorflow/tensorflow:2.21.0
              imagePullPolicy: IfNotPresent
              command: [python, /programs/between_graph.py]
              env: [{name: STEPS, value: "200"}]
              volumeMounts:
                - {name: programs, mountPath: /programs}
          volumes:
            - {name: programs, configMap: {name: example-programs}}
    PS: {template: *template}
    Worker: {template: *template}
