# Written by 'make generate'. Do not edit.
JAXJob:
  autoscaled: false
  exec: false
  plural: jaxjobs
  remoteShell: false
  scalable: true
  version: v1
MPIJob:
  autoscaled: false
  exec: true
  plural: mpijobs
  remoteShell: true
  scalable: true
  version: v1
MPIJob.v2beta1:
  autoscaled: false
  exec: false
  plural: mpijobs
  remoteShell: true
  scalable: true
  version: v2beta1
PaddleJob:
  autoscaled: false
  exec: false
  plural: paddlejobs
  remoteShell: false
  scalable: true
  version: v1
PyTorchJob:
  autoscaled: true
  exec: false
  plural: pytorchjobs
  remoteShell: false
  scalable: true
  version: v1
TFJob:
  autoscaled: false
  exec: false
  plural: tfjobs
  remoteShell: false
  scalable: false
  version: v1
XGBoostJob:
  autoscaled: false
  exec: false
  plural: xgboostjobs
  remoteShell: false
  scalable: false
  version: v1
