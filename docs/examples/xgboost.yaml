# A master and a worker grow the same trees together. The master also runs the tracker.
apiVersion: kubeflow.org/v1
kind: XGBoostJob
metadata:
  name: xgboost
spec:
  xgbReplicaSpecs:
    Master:
      replicas: 1
      template: &template
        spec:
          containers:
            - name: xgboost
              image: tfjob.test/xgboost:1
              command: [python, /programs/xgboost_trees.py]
              env: [{name: EPOCHS, value: "10"}]
              volumeMounts:
                - {name: programs, mountPath: /programs}
          volumes:
            - {name: programs, configMap: {name: example-programs}}
    Worker: {replicas: 1, template: *template}
