# The launcher starts two ranks in each of two workers. On a cluster whose MPIJob is v2beta1, write that version here.
apiVersion: kubeflow.org/v1
kind: MPIJob
metadata:
  name: mpi
spec:
  slotsPerWorker: 2
  mpiReplicaSpecs:
    Launcher:
      template:
        spec:
          containers:
            - name: launcher
              image: tfjob.test/openmpi5:1
              command: [mpirun, --bind-to, none, python, /programs/mpi_regression.py]
    Worker:
      replicas: 2
      template:
        spec:
          containers:
            - name: worker
              image: tfjob.test/openmpi5:1
              volumeMounts:
                - {name: programs, mountPath: /programs}
          volumes:
            - {name: programs, configMap: {name: example-programs}}
