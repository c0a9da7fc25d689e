apiVersion: v2
name: tfjob-operator
description: Runs Kubeflow's kinds of training job
type: application
version: 0.2.0
appVersion: 0.2.0
kubeVersion: ">=1.30.0-0"
keywords: [kubeflow, tensorflow, pytorch, distributed-training]
annotations:
  artifacthub.io/license: Apache-2.0
