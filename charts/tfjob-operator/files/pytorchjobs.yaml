# Written by 'make generate'. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: pytorchjobs.kubeflow.org
spec:
  conversion:
    strategy: None
  group: kubeflow.org
  names:
    categories:
    - training
    kind: PyTorchJob
    listKind: PyTorchJobList
    plural: pytorchjobs
    singular: pytorchjob
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[-1:].type
      name: State
      type: string
    - jsonPath: .status.ready
      name: Ready
      type: string
    - jsonPath: .status.restarts
      name: Restarts
      type: integer
    - jsonPath: .status.reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.progress
      name: Progress
      priority: 1
      type: string
    - jsonPath: .status.timeLeft
      name: Left
      priority: 1
      type: string
    - jsonPath: .status.message
      name: Message
      priority: 1
      type: string
    name: v1
    schema:
      openAPIV3Schema:
        description: A distributed PyTorch training run.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: A distributed PyTorch training run.
            properties:
              activeDeadlineSeconds:
                description: The older spelling of runPolicy.activeDeadlineSeconds.
                format: int64
                type: integer
              backoffLimit:
                description: The older spelling of runPolicy.backoffLimit.
                format: int32
                type: integer
              cleanPodPolicy:
                description: The older spelling of runPolicy.cleanPodPolicy.
                type: string
              elasticPolicy:
                description: Lets the number of workers change while the job runs.
                properties:
                  maxReplicas:
                    description: The most workers that can train. Defaults to minReplicas, or else to the job's total replicas.
                    format: int32
                    type: integer
                  maxRestarts:
                    description: How many times torchrun may restart its processes within a pod.
                    format: int32
                    type: integer
                  metrics:
                    description: If any metric is listed, the job gets a HorizontalPodAutoscaler. See `kubectl explain hpa.spec.metrics`.
                    items:
                      properties:
                        containerResource:
                          properties:
                            container:
                              type: string
                            name:
                              type: string
                            target:
                              properties:
                                averageUtilization:
                                  format: int32
                                  type: integer
                                averageValue:
                                  nullable: true
                                  x-kubernetes-preserve-unknown-fields: true
                                type:
                                  type: string
                                value:
                                  nullable: true
                                  x-kubernetes-preserve-unknown-fields: true
                              required:
                              - type
                              type: object
                          required:
                          - container
                          - name
                          - target
                          type: object
                        external:
                          properties:
                            metric:
                              properties:
                                name:
                                  type: string
                                selector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                  type: object
                              required:
                              - name
                              type: object
                            target:
                              properties:
                                averageUtilization:
                                  format: int32
                                  type: integer
                                averageValue:
                                  nullable: true
                                  x-kubernetes-preserve-unknown-fields: true
                                type:
                                  type: string
                                value:
                                  nullable: true
                                  x-kubernetes-preserve-unknown-fields: true
                              required:
                              - type
                              type: object
                          required:
                          - metric
                          - target
                          type: object
                        object:
                          properties:
                            describedObject:
                              properties:
                                apiVersion:
                                  type: string
                                kind:
                                  type: string
                                name:
                                  type: string
                              required:
                              - kind
                              - name
                              type: object
                            metric:
                              properties:
                                name:
                                  type: string
                                selector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                  type: object
                              required:
                              - name
                              type: object
                            target:
                              properties:
                                averageUtilization:
                                  format: int32
                                  type: integer
                                averageValue:
                                  nullable: true
                                  x-kubernetes-preserve-unknown-fields: true
                                type:
                                  type: string
                                value:
                                  nullable: true
                                  x-kubernetes-preserve-unknown-fields: true
                              required:
                              - type
                              type: object
                          required:
                          - describedObject
                          - metric
                          - target
                          type: object
                        pods:
                          properties:
                            metric:
                              properties:
                                name:
                                  type: string
                                selector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                  type: object
                              required:
                              - name
                              type: object
                            target:
                              properties:
                                averageUtilization:
                                  format: int32
                                  type: integer
                                averageValue:
                                  nullable: true
                                  x-kubernetes-preserve-unknown-fields: true
                                type:
                                  type: string
                                value:
                                  nullable: true
                                  x-kubernetes-preserve-unknown-fields: true
                              required:
                              - type
                              type: object
                          required:
                          - metric
                          - target
                          type: object
                        resource:
                          properties:
                            name:
                              type: string
                            target:
                              properties:
                                averageUtilization:
                                  format: int32
                                  type: integer
                                averageValue:
                                  nullable: true
                                  x-kubernetes-preserve-unknown-fields: true
                                type:
                                  type: string
                                value:
                                  nullable: true
                                  x-kubernetes-preserve-unknown-fields: true
                              required:
                              - type
                              type: object
                          required:
                          - name
                          - target
                          type: object
                        type:
                          type: string
                      required:
                      - type
                      type: object
                    type: array
                  minReplicas:
                    description: The fewest workers that can train. Defaults to maxReplicas, or else to the job's total replicas.
                    format: int32
                    type: integer
                  nProcPerNode:
                    description: "Deprecated: use spec.nprocPerNode."
                    format: int32
                    type: integer
                  rdzvBackend:
                    description: "The rendezvous backend: c10d (the default), etcd or etcd-v2."
                    type: string
                  rdzvConf:
                    description: Further rendezvous settings.
                    items:
                      description: One rendezvous setting.
                      properties:
                        key:
                          description: The setting's name.
                          type: string
                        value:
                          description: The setting's value.
                          type: string
                      type: object
                    type: array
                  rdzvHost:
                    description: The rendezvous host. Defaults to worker 0.
                    type: string
                  rdzvId:
                    description: The rendezvous id.
                    type: string
                  rdzvPort:
                    description: The rendezvous port. Defaults to the Worker's pytorchjob-port.
                    format: int32
                    type: integer
                  standalone:
                    description: Whether to run torchrun with --standalone.
                    type: boolean
                type: object
              nprocPerNode:
                description: "How many processes torchrun starts in each pod: a number, auto (the default), cpu or gpu. With no accelerator, auto and cpu mean the CPU limit, if there is one."
                type: string
              pytorchReplicaSpecs:
                additionalProperties:
                  description: The replicas of one role.
                  properties:
                    replicas:
                      description: The number of pods in this role. Defaults to 1, but to 0 for an MPIJob's workers.
                      format: int32
                      type: integer
                    restartPolicy:
                      description: "What happens when a replica exits: Never, OnFailure, Always or ExitCode. ExitCode retries exit codes from 128 up, and fails the job on lower ones. The default is Never or OnFailure, depending on the kind of job."
                      type: string
                    template:
                      description: The pod that each replica runs. For its fields, see `kubectl explain pod.spec`.
                      properties:
                        metadata:
                          properties:
                            annotations:
                              additionalProperties:
                                type: string
                              type: object
                            creationTimestamp:
                              nullable: true
                              type: string
                            deletionGracePeriodSeconds:
                              format: int64
                              type: integer
                            deletionTimestamp:
                              format: date-time
                              type: string
                            finalizers:
                              items:
                                type: string
                              type: array
                            generateName:
                              type: string
                            generation:
                              format: int64
                              type: integer
                            labels:
                              additionalProperties:
                                type: string
                              type: object
                            managedFields:
                              items:
                                properties:
                                  apiVersion:
                                    type: string
                                  fieldsType:
                                    type: string
                                  fieldsV1:
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  manager:
                                    type: string
                                  operation:
                                    type: string
                                  subresource:
                                    type: string
                                  time:
                                    format: date-time
                                    type: string
                                type: object
                              type: array
                            name:
                              type: string
                            namespace:
                              type: string
                            ownerReferences:
                              items:
                                properties:
                                  apiVersion:
                                    type: string
                                  blockOwnerDeletion:
                                    type: boolean
                                  controller:
                                    type: boolean
                                  kind:
                                    type: string
                                  name:
                                    type: string
                                  uid:
                                    type: string
                                required:
                                - apiVersion
                                - kind
                                - name
                                - uid
                                type: object
                              type: array
                            resourceVersion:
                              type: string
                            selfLink:
                              type: string
                            uid:
                              type: string
                          type: object
                        spec:
                          properties:
                            activeDeadlineSeconds:
                              format: int64
                              type: integer
                            affinity:
                              properties:
                                nodeAffinity:
                                  properties:
                                    preferredDuringSchedulingIgnoredDuringExecution:
                                      items:
                                        properties:
                                          preference:
                                            properties:
                                              matchExpressions:
                                                items:
                                                  properties:
                                                    key:
                                                      type: string
                                                    operator:
                                                      type: string
                                                    values:
                                                      items:
                                                        type: string
                                                      type: array
                                                  required:
                                                  - key
                                                  - operator
                                                  type: object
                                                  x-kubernetes-preserve-unknown-fields: true
                                                type: array
                                              matchFields:
                                                items:
                                                  properties:
                                                    key:
                                                      type: string
                                                    operator:
                                                      type: string
                                                    values:
                                                      items:
                                                        type: string
                                                      type: array
                                                  required:
                                                  - key
                                                  - operator
                                                  type: object
                                                  x-kubernetes-preserve-unknown-fields: true
                                                type: array
                                            type: object
                                            x-kubernetes-preserve-unknown-fields: true
                                          weight:
                                            format: int32
                                            type: integer
                                        required:
                                        - preference
                                        - weight
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      type: array
                                    requiredDuringSchedulingIgnoredDuringExecution:
                                      properties:
                                        nodeSelectorTerms:
                                          items:
                                            properties:
                                              matchExpressions:
                                                items:
                                                  properties:
                                                    key:
                                                      type: string
                                                    operator:
                                                      type: string
                                                    values:
                                                      items:
                                                        type: string
                                                      type: array
                                                  required:
                                                  - key
                                                  - operator
                                                  type: object
                                                  x-kubernetes-preserve-unknown-fields: true
                                                type: array
                                              matchFields:
                                                items:
                                                  properties:
                                                    key:
                                                      type: string
                                                    operator:
                                                      type: string
                                                    values:
                                                      items:
                                                        type: string
                                                      type: array
                                                  required:
                                                  - key
                                                  - operator
                                                  type: object
                                                  x-kubernetes-preserve-unknown-fields: true
                                                type: array
                                            type: object
                                            x-kubernetes-preserve-unknown-fields: true
                                          type: array
                                      required:
                                      - nodeSelectorTerms
                                      type: object
                                      x-kubernetes-preserve-unknown-fields: true
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                podAffinity:
                                  properties:
                                    preferredDuringSchedulingIgnoredDuringExecution:
                                      items:
                                        properties:
                                          podAffinityTerm:
                                            properties:
                                              labelSelector:
                                                properties:
                                                  matchExpressions:
                                                    items:
                                                      properties:
                                                        key:
                                                          type: string
                                                        operator:
                                                          type: string
                                                        values:
                                                          items:
                                                            type: string
                                                          type: array
                                                      required:
                                                      - key
                                                      - operator
                                                      type: object
                                                      x-kubernetes-preserve-unknown-fields: true
                                                    type: array
                                                  matchLabels:
                                                    additionalProperties:
                                                      type: string
                                                    type: object
                                                type: object
                                                x-kubernetes-preserve-unknown-fields: true
                                              matchLabelKeys:
                                                items:
                                                  type: string
                                                type: array
                                              mismatchLabelKeys:
                                                items:
                                                  type: string
                                                type: array
                                              namespaceSelector:
                                                properties:
                                                  matchExpressions:
                                                    items:
                                                      properties:
                                                        key:
                                                          type: string
                                                        operator:
                                                          type: string
                                                        values:
                                                          items:
                                                            type: string
                                                          type: array
                                                      required:
                                                      - key
                                                      - operator
                                                      type: object
                                                      x-kubernetes-preserve-unknown-fields: true
                                                    type: array
                                                  matchLabels:
                                                    additionalProperties:
                                                      type: string
                                                    type: object
                                                type: object
                                                x-kubernetes-preserve-unknown-fields: true
                                              namespaces:
                                                items:
                                                  type: string
                                                type: array
                                              topologyKey:
                                                type: string
                                            required:
                                            - topologyKey
                                            type: object
                                            x-kubernetes-preserve-unknown-fields: true
                                          weight:
                                            format: int32
                                            type: integer
                                        required:
                                        - podAffinityTerm
                                        - weight
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      type: array
                                    requiredDuringSchedulingIgnoredDuringExecution:
                                      items:
                                        properties:
                                          labelSelector:
                                            properties:
                                              matchExpressions:
                                                items:
                                                  properties:
                                                    key:
                                                      type: string
                                                    operator:
                                                      type: string
                                                    values:
                                                      items:
                                                        type: string
                                                      type: array
                                                  required:
                                                  - key
                                                  - operator
                                                  type: object
                                                  x-kubernetes-preserve-unknown-fields: true
                                                type: array
                                              matchLabels:
                                                additionalProperties:
                                                  type: string
                                                type: object
                                            type: object
                                            x-kubernetes-preserve-unknown-fields: true
                                          matchLabelKeys:
                                            items:
                                              type: string
                                            type: array
                                          mismatchLabelKeys:
                                            items:
                                              type: string
                                            type: array
                                          namespaceSelector:
                                            properties:
                                              matchExpressions:
                                                items:
                                                  properties:
                                                    key:
                                                      type: string
                                                    operator:
                                                      type: string
                                                    values:
                                                      items:
                                                        type: string
                                                      type: array
                                                  required:
                                                  - key
                                                  - operator
                                                  type: object
                                                  x-kubernetes-preserve-unknown-fields: true
                                                type: array
                                              matchLabels:
                                                additionalProperties:
                                                  type: string
                                                type: object
                                            type: object
                                            x-kubernetes-preserve-unknown-fields: true
                                          namespaces:
                                            items:
                                              type: string
                                            type: array
                                          topologyKey:
                                            type: string
                                        required:
                                        - topologyKey
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      type: array
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                podAntiAffinity:
                                  properties:
                                    preferredDuringSchedulingIgnoredDuringExecution:
                                      items:
                                        properties:
                                          podAffinityTerm:
                                            properties:
                                              labelSelector:
                                                properties:
                                                  matchExpressions:
                                                    items:
                                                      properties:
                                                        key:
                                                          type: string
                                                        operator:
                                                          type: string
                                                        values:
                                                          items:
                                                            type: string
                                                          type: array
                                                      required:
                                                      - key
                                                      - operator
                                                      type: object
                                                      x-kubernetes-preserve-unknown-fields: true
                                                    type: array
                                                  matchLabels:
                                                    additionalProperties:
                                                      type: string
                                                    type: object
                                                type: object
                                                x-kubernetes-preserve-unknown-fields: true
                                              matchLabelKeys:
                                                items:
                                                  type: string
                                                type: array
                                              mismatchLabelKeys:
                                                items:
                                                  type: string
                                                type: array
                                              namespaceSelector:
                                                properties:
                                                  matchExpressions:
                                                    items:
                                                      properties:
                                                        key:
                                                          type: string
                                                        operator:
                                                          type: string
                                                        values:
                                                          items:
                                                            type: string
                                                          type: array
                                                      required:
                                                      - key
                                                      - operator
                                                      type: object
                                                      x-kubernetes-preserve-unknown-fields: true
                                                    type: array
                                                  matchLabels:
                                                    additionalProperties:
                                                      type: string
                                                    type: object
                                                type: object
                                                x-kubernetes-preserve-unknown-fields: true
                                              namespaces:
                                                items:
                                                  type: string
                                                type: array
                                              topologyKey:
                                                type: string
                                            required:
                                            - topologyKey
                                            type: object
                                            x-kubernetes-preserve-unknown-fields: true
                                          weight:
                                            format: int32
                                            type: integer
                                        required:
                                        - podAffinityTerm
                                        - weight
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      type: array
                                    requiredDuringSchedulingIgnoredDuringExecution:
                                      items:
                                        properties:
                                          labelSelector:
                                            properties:
                                              matchExpressions:
                                                items:
                                                  properties:
                                                    key:
                                                      type: string
                                                    operator:
                                                      type: string
                                                    values:
                                                      items:
                                                        type: string
                                                      type: array
                                                  required:
                                                  - key
                                                  - operator
                                                  type: object
                                                  x-kubernetes-preserve-unknown-fields: true
                                                type: array
                                              matchLabels:
                                                additionalProperties:
                                                  type: string
                                                type: object
                                            type: object
                                            x-kubernetes-preserve-unknown-fields: true
                                          matchLabelKeys:
                                            items:
                                              type: string
                                            type: array
                                          mismatchLabelKeys:
                                            items:
                                              type: string
                                            type: array
                                          namespaceSelector:
                                            properties:
                                              matchExpressions:
                                                items:
                                                  properties:
                                                    key:
                                                      type: string
                                                    operator:
                                                      type: string
                                                    values:
                                                      items:
                                                        type: string
                                                      type: array
                                                  required:
                                                  - key
                                                  - operator
                                                  type: object
                                                  x-kubernetes-preserve-unknown-fields: true
                                                type: array
                                              matchLabels:
                                                additionalProperties:
                                                  type: string
                                                type: object
                                            type: object
                                            x-kubernetes-preserve-unknown-fields: true
                                          namespaces:
                                            items:
                                              type: string
                                            type: array
                                          topologyKey:
                                            type: string
                                        required:
                                        - topologyKey
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      type: array
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            automountServiceAccountToken:
                              type: boolean
                            containers:
                              items:
                                properties:
                                  args:
                                    items:
                                      type: string
                                    type: array
                                  command:
                                    items:
                                      type: string
                                    type: array
                                  env:
                                    items:
                                      properties:
                                        name:
                                          type: string
                                        value:
                                          type: string
                                        valueFrom:
                                          properties:
                                            configMapKeyRef:
                                              properties:
                                                key:
                                                  type: string
                                                name:
                                                  type: string
                                                optional:
                                                  type: boolean
                                              required:
                                              - key
                                              type: object
                                              x-kubernetes-preserve-unknown-fields: true
                                            fieldRef:
                                              properties:
                                                apiVersion:
                                                  type: string
                                                fieldPath:
                                                  type: string
                                              required:
                                              - fieldPath
                                              type: object
                                              x-kubernetes-preserve-unknown-fields: true
                                            fileKeyRef:
                                              properties:
                                                key:
                                                  type: string
                                                optional:
                                                  type: boolean
                                                path:
                                                  type: string
                                                volumeName:
                                                  type: string
                                              required:
                                              - key
                                              - path
                                              - volumeName
                                              type: object
                                              x-kubernetes-preserve-unknown-fields: true
                                            resourceFieldRef:
                                              properties:
                                                containerName:
                                                  type: string
                                                divisor:
                                                  nullable: true
                                                  x-kubernetes-preserve-unknown-fields: true
                                                resource:
                                                  type: string
                                              required:
                                              - resource
                                              type: object
                                              x-kubernetes-preserve-unknown-fields: true
                                            secretKeyRef:
                                              properties:
                                                key:
                                                  type: string
                                                name:
                                                  type: string
                                                optional:
                                                  type: boolean
                                              required:
                                              - key
                                              type: object
                                              x-kubernetes-preserve-unknown-fields: true
                                          type: object
                                          x-kubernetes-preserve-unknown-fields: true
                                      required:
                                      - name
                                      type: object
                                      x-kubernetes-preserve-unknown-fields: true
                                    type: array
                                  envFrom:
                                    items:
                                      properties:
                                        configMapRef:
                                          properties:
                                            name:
                                              type: string
                                            optional:
                                              type: boolean
                                          type: object
                                          x-kubernetes-preserve-unknown-fields: true
                                        prefix:
                                          type: string
                                        secretRef:
                                          properties:
                                            name:
                                              type: string
                                            optional:
                                              type: boolean
                                          type: object
                                          x-kubernetes-preserve-unknown-fields: true
                                      type: object
                                      x-kubernetes-preserve-unknown-fields: true
                                    type: array
                                  image:
                                    type: string
                                  imagePullPolicy:
                                    type: string
                                  lifecycle:
                                    properties:
                                      postStart:
                                        properties:
                                          exec:
                                            properties:
                                              command:
                                                items:
                                                  type: string
                                                type: array
                                            type: object
                                            x-kubernetes-preserve-unknown-fields: true
                                          httpGet:
                                            properties:
                                              host:
                                                type: string
                                              httpHeaders:
                                                items:
                                                  properties:
                                                    name:
                                                      type: string
                                                    value:
                                                      type: string
                                                  required:
                                                  - name
                                                  - value
                                                  type: object
                                                  x-kubernetes-preserve-unknown-fields: true
                                                type: array
                                              path:
                                                type: string
                                              port:
                                                x-kubernetes-int-or-string: true
                                              protocol:
                                                type: string
                                              scheme:
                                                type: string
                                            required:
                                            - port
                                            type: object
                                            x-kubernetes-preserve-unknown-fields: true
                                          sleep:
                                            properties:
                                              seconds:
                                                format: int64
                                                type: integer
                                            required:
                                            - seconds
                                            type: object
                                            x-kubernetes-preserve-unknown-fields: true
                                          tcpSocket:
                                            properties:
                                              host:
                                                type: string
                                              port:
                                                x-kubernetes-int-or-string: true
                                            required:
                                            - port
                                            type: object
                                            x-kubernetes-preserve-unknown-fields: true
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      preStop:
                                        properties:
                                          exec:
                                            properties:
                                              command:
                                                items:
                                                  type: string
                                                type: array
                                            type: object
                                            x-kubernetes-preserve-unknown-fields: true
                                          httpGet:
                                            properties:
                                              host:
                                                type: string
                                              httpHeaders:
                                                items:
                                                  properties:
                                                    name:
                                                      type: string
                                                    value:
                                                      type: string
                                                  required:
                                                  - name
                                                  - value
                                                  type: object
                                                  x-kubernetes-preserve-unknown-fields: true
                                                type: array
                                              path:
                                                type: string
                                              port:
                                                x-kubernetes-int-or-string: true
                                              protocol:
                                                type: string
                                              scheme:
                                                type: string
                                            required:
                                            - port
                                            type: object
                                            x-kubernetes-preserve-unknown-fields: true
                                          sleep:
                                            properties:
                                              seconds:
                                                format: int64
                                                type: integer
                                            required:
                                            - seconds
                                            type: object
                                            x-kubernetes-preserve-unknown-fields: true
                                          tcpSocket:
                                            properties:
                                              host:
                                                type: string
                                              port:
                                                x-kubernetes-int-or-string: true
                                            required:
                                            - port
                                            type: object
                                            x-kubernetes-preserve-unknown-fields: true
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      stopSignal:
                                        type: string
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  livenessProbe:
                                    properties:
                                      exec:
                                        properties:
                                          command:
                                            items:
                                              type: string
                                            type: array
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      failureThreshold:
                                        format: int32
                                        type: integer
                                      grpc:
                                        properties:
                                          mode:
                                            type: string
                                          port:
                                            format: int32
                                            type: integer
                                          service:
                                            type: string
                                        required:
                                        - port
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      httpGet:
                                        properties:
                                          host:
                                            type: string
                                          httpHeaders:
                                            items:
                                              properties:
                                                name:
                                                  type: string
                                                value:
                                                  type: string
                                              required:
                                              - name
                                              - value
                                              type: object
                                              x-kubernetes-preserve-unknown-fields: true
                                            type: array
                                          path:
                                            type: string
                                          port:
                                            x-kubernetes-int-or-string: true
                                          protocol:
                                            type: string
                                          scheme:
                                            type: string
                                        required:
                                        - port
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      initialDelaySeconds:
                                        format: int32
                                        type: integer
                                      periodSeconds:
                                        format: int32
                                        type: integer
                                      successThreshold:
                                        format: int32
                                        type: integer
                                      tcpSocket:
                                        properties:
                                          host:
                                            type: string
                                          port:
                                            x-kubernetes-int-or-string: true
                                        required:
                                        - port
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      terminationGracePeriodSeconds:
                                        format: int64
                                        type: integer
                                      timeoutSeconds:
                                        format: int32
                                        type: integer
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  name:
                                    type: string
                                  ports:
                                    items:
                                      properties:
                                        containerPort:
                                          format: int32
                                          type: integer
                                        hostIP:
                                          type: string
                                        hostPort:
                                          format: int32
                                          type: integer
                                        name:
                                          type: string
                                        protocol:
                                          type: string
                                      required:
                                      - containerPort
                                      type: object
                                      x-kubernetes-preserve-unknown-fields: true
                                    type: array
                                  readinessProbe:
                                    properties:
                                      exec:
                                        properties:
                                          command:
                                            items:
                                              type: string
                                            type: array
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      failureThreshold:
                                        format: int32
                                        type: integer
                                      grpc:
                                        properties:
                                          mode:
                                            type: string
                                          port:
                                            format: int32
                                            type: integer
                                          service:
                                            type: string
                                        required:
                                        - port
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      httpGet:
                                        properties:
                                          host:
                                            type: string
                                          httpHeaders:
                                            items:
                                              properties:
                                                name:
                                                  type: string
                                                value:
                                                  type: string
                                              required:
                                              - name
                                              - value
                                              type: object
                                              x-kubernetes-preserve-unknown-fields: true
                                            type: array
                                          path:
                                            type: string
                                          port:
                                            x-kubernetes-int-or-string: true
                                          protocol:
                                            type: string
                                          scheme:
                                            type: string
                                        required:
                                        - port
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      initialDelaySeconds:
                                        format: int32
                                        type: integer
                                      periodSeconds:
                                        format: int32
                                        type: integer
                                      successThreshold:
                                        format: int32
                                        type: integer
                                      tcpSocket:
                                        properties:
                                          host:
                                            type: string
                                          port:
                                            x-kubernetes-int-or-string: true
                                        required:
                                        - port
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      terminationGracePeriodSeconds:
                                        format: int64
                                        type: integer
                                      timeoutSeconds:
                                        format: int32
                                        type: integer
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  resizePolicy:
                                    items:
                                      properties:
                                        resourceName:
                                          type: string
                                        restartPolicy:
                                          type: string
                                      required:
                                      - resourceName
                                      - restartPolicy
                                      type: object
                                      x-kubernetes-preserve-unknown-fields: true
                                    type: array
                                  resources:
                                    properties:
                                      claims:
                                        items:
                                          properties:
                                            name:
                                              type: string
                                            request:
                                              type: string
                                          required:
                                          - name
                                          type: object
                                          x-kubernetes-preserve-unknown-fields: true
                                        type: array
                                      limits:
                                        additionalProperties:
                                          nullable: true
                                          x-kubernetes-preserve-unknown-fields: true
                                        type: object
                                      requests:
                                        additionalProperties:
                                          nullable: true
                                          x-kubernetes-preserve-unknown-fields: true
                                        type: object
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  restartPolicy:
                                    type: string
                                  restartPolicyRules:
                                    items:
                                      properties:
                                        action:
                                          type: string
                                        exitCodes:
                                          properties:
                                            operator:
                                              type: string
                                            values:
                                              items:
                                                format: int32
                                                type: integer
                                              type: array
                                          required:
                                          - operator
                                          type: object
                                          x-kubernetes-preserve-unknown-fields: true
                                      required:
                                      - action
                                      type: object
                                      x-kubernetes-preserve-unknown-fields: true
                                    type: array
                                  securityContext:
                                    properties:
                                      allowPrivilegeEscalation:
                                        type: boolean
                                      appArmorProfile:
                                        properties:
                                          localhostProfile:
                                            type: string
                                          type:
                                            type: string
                                        required:
                                        - type
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      capabilities:
                                        properties:
                                          add:
                                            items:
                                              type: string
                                            type: array
                                          drop:
                                            items:
                                              type: string
                                            type: array
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      privileged:
                                        type: boolean
                                      procMount:
                                        type: string
                                      readOnlyRootFilesystem:
                                        type: boolean
                                      runAsGroup:
                                        format: int64
                                        type: integer
                                      runAsNonRoot:
                                        type: boolean
                                      runAsUser:
                                        format: int64
                                        type: integer
                                      seLinuxOptions:
                                        properties:
                                          level:
                                            type: string
                                          role:
                                            type: string
                                          type:
                                            type: string
                                          user:
                                            type: string
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      seccompProfile:
                                        properties:
                                          localhostProfile:
                                            type: string
                                          type:
                                            type: string
                                        required:
                                        - type
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      windowsOptions:
                                        properties:
                                          gmsaCredentialSpec:
                                            type: string
                                          gmsaCredentialSpecName:
                                            type: string
                                          hostProcess:
                                            type: boolean
                                          runAsUserName:
                                            type: string
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  startupProbe:
                                    properties:
                                      exec:
                                        properties:
                                          command:
                                            items:
                                              type: string
                                            type: array
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      failureThreshold:
                                        format: int32
                                        type: integer
                                      grpc:
                                        properties:
                                          mode:
                                            type: string
                                          port:
                                            format: int32
                                            type: integer
                                          service:
                                            type: string
                                        required:
                                        - port
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      httpGet:
                                        properties:
                                          host:
                                            type: string
                                          httpHeaders:
                                            items:
                                              properties:
                                                name:
                                                  type: string
                                                value:
                                                  type: string
                                              required:
                                              - name
                                              - value
                                              type: object
                                              x-kubernetes-preserve-unknown-fields: true
                                            type: array
                                          path:
                                            type: string
                                          port:
                                            x-kubernetes-int-or-string: true
                                          protocol:
                                            type: string
                                          scheme:
                                            type: string
                                        required:
                                        - port
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      initialDelaySeconds:
                                        format: int32
                                        type: integer
                                      periodSeconds:
                                        format: int32
                                        type: integer
                                      successThreshold:
                                        format: int32
                                        type: integer
                                      tcpSocket:
                                        properties:
                                          host:
                                            type: string
                                          port:
                                            x-kubernetes-int-or-string: true
                                        required:
                                        - port
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      terminationGracePeriodSeconds:
                                        format: int64
                                        type: integer
                                      timeoutSeconds:
                                        format: int32
                                        type: integer
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  stdin:
                                    type: boolean
                                  stdinOnce:
                                    type: boolean
                                  terminationMessagePath:
                                    type: string
                                  terminationMessagePolicy:
                                    type: string
                                  tty:
                                    type: boolean
                                  volumeDevices:
                                    items:
                                      properties:
                                        devicePath:
                                          type: string
                                        name:
                                          type: string
                                      required:
                                      - devicePath
                                      - name
                                      type: object
                                      x-kubernetes-preserve-unknown-fields: true
                                    type: array
                                  volumeMounts:
                                    items:
                                      properties:
                                        bindMountOptions:
                                          items:
                                            type: string
                                          type: array
                                        mountPath:
                                          type: string
                                        mountPropagation:
                                          type: string
                                        name:
                                          type: string
                                        readOnly:
                                          type: boolean
                                        recursiveReadOnly:
                                          type: string
                                        subPath:
                                          type: string
                                        subPathExpr:
                                          type: string
                                      required:
                                      - mountPath
                                      - name
                                      type: object
                                      x-kubernetes-preserve-unknown-fields: true
                                    type: array
                                  workingDir:
                                    type: string
                                required:
                                - name
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              type: array
                            dnsConfig:
                              properties:
                                nameservers:
                                  items:
                                    type: string
                                  type: array
                                options:
                                  items:
                                    properties:
                                      name:
                                        type: string
                                      value:
                                        type: string
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  type: array
                                searches:
                                  items:
                                    type: string
                                  type: array
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            dnsPolicy:
                              type: string
                            enableServiceLinks:
                              type: boolean
                            ephemeralContainers:
                              items:
                                properties:
                                  args:
                                    items:
                                      type: string
                                    type: array
                                  command:
                                    items:
                                      type: string
                                    type: array
                                  env:
                                    items:
                                      properties:
                                        name:
                                          type: string
                                        value:
                                          type: string
                                        valueFrom:
                                          properties:
                                            configMapKeyRef:
                                              properties:
                                                key:
                                                  type: string
                                                name:
                                                  type: string
                                                optional:
                                                  type: boolean
                                              required:
                                              - key
                                              type: object
                                              x-kubernetes-preserve-unknown-fields: true
                                            fieldRef:
                                              properties:
                                                apiVersion:
                                                  type: string
                                                fieldPath:
                                                  type: string
                                              required:
                                              - fieldPath
                                              type: object
                                              x-kubernetes-preserve-unknown-fields: true
                                            fileKeyRef:
                                              properties:
                                                key:
                                                  type: string
                                                optional:
                                                  type: boolean
                                                path:
                                                  type: string
                                                volumeName:
                                                  type: string
                                              required:
                                              - key
                                              - path
                                              - volumeName
                                              type: object
                                              x-kubernetes-preserve-unknown-fields: true
                                            resourceFieldRef:
                                              properties:
                                                containerName:
                                                  type: string
                                                divisor:
                                                  nullable: true
                                                  x-kubernetes-preserve-unknown-fields: true
                                                resource:
                                                  type: string
                                              required:
                                              - resource
                                              type: object
                                              x-kubernetes-preserve-unknown-fields: true
                                            secretKeyRef:
                                              properties:
                                                key:
                                                  type: string
                                                name:
                                                  type: string
                                                optional:
                                                  type: boolean
                                              required:
                                              - key
                                              type: object
                                              x-kubernetes-preserve-unknown-fields: true
                                          type: object
                                          x-kubernetes-preserve-unknown-fields: true
                                      required:
                                      - name
                                      type: object
                                      x-kubernetes-preserve-unknown-fields: true
                                    type: array
                                  envFrom:
                                    items:
                                      properties:
                                        configMapRef:
                                          properties:
                                            name:
                                              type: string
                                            optional:
                                              type: boolean
                                          type: object
                                          x-kubernetes-preserve-unknown-fields: true
                                        prefix:
                                          type: string
                                        secretRef:
                                          properties:
                                            name:
                                              type: string
                                            optional:
                                              type: boolean
                                          type: object
                                          x-kubernetes-preserve-unknown-fields: true
                                      type: object
                                      x-kubernetes-preserve-unknown-fields: true
                                    type: array
                                  image:
                                    type: string
                                  imagePullPolicy:
                                    type: string
                                  lifecycle:
                                    properties:
                                      postStart:
                                        properties:
                                          exec:
                                            properties:
                                              command:
                                                items:
                                                  type: string
                                                type: array
                                            type: object
                                            x-kubernetes-preserve-unknown-fields: true
                                          httpGet:
                                            properties:
                                              host:
                                                type: string
                                              httpHeaders:
                                                items:
                                                  properties:
                                                    name:
                                                      type: string
                                                    value:
                                                      type: string
                                                  required:
                                                  - name
                                                  - value
                                                  type: object
                                                  x-kubernetes-preserve-unknown-fields: true
                                                type: array
                                              path:
                                                type: string
                                              port:
                                                x-kubernetes-int-or-string: true
                                              protocol:
                                                type: string
                                              scheme:
                                                type: string
                                            required:
                                            - port
                                            type: object
                                            x-kubernetes-preserve-unknown-fields: true
                                          sleep:
                                            properties:
                                              seconds:
                                                format: int64
                                                type: integer
                                            required:
                                            - seconds
                                            type: object
                                            x-kubernetes-preserve-unknown-fields: true
                                          tcpSocket:
                                            properties:
                                              host:
                                                type: string
                                              port:
                                                x-kubernetes-int-or-string: true
                                            required:
                                            - port
                                            type: object
                                            x-kubernetes-preserve-unknown-fields: true
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      preStop:
                                        properties:
                                          exec:
                                            properties:
                                              command:
                                                items:
                                                  type: string
                                                type: array
                                            type: object
                                            x-kubernetes-preserve-unknown-fields: true
                                          httpGet:
                                            properties:
                                              host:
                                                type: string
                                              httpHeaders:
                                                items:
                                                  properties:
                                                    name:
                                                      type: string
                                                    value:
                                                      type: string
                                                  required:
                                                  - name
                                                  - value
                                                  type: object
                                                  x-kubernetes-preserve-unknown-fields: true
                                                type: array
                                              path:
                                                type: string
                                              port:
                                                x-kubernetes-int-or-string: true
                                              protocol:
                                                type: string
                                              scheme:
                                                type: string
                                            required:
                                            - port
                                            type: object
                                            x-kubernetes-preserve-unknown-fields: true
                                          sleep:
                                            properties:
                                              seconds:
                                                format: int64
                                                type: integer
                                            required:
                                            - seconds
                                            type: object
                                            x-kubernetes-preserve-unknown-fields: true
                                          tcpSocket:
                                            properties:
                                              host:
                                                type: string
                                              port:
                                                x-kubernetes-int-or-string: true
                                            required:
                                            - port
                                            type: object
                                            x-kubernetes-preserve-unknown-fields: true
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      stopSignal:
                                        type: string
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  livenessProbe:
                                    properties:
                                      exec:
                                        properties:
                                          command:
                                            items:
                                              type: string
                                            type: array
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      failureThreshold:
                                        format: int32
                                        type: integer
                                      grpc:
                                        properties:
                                          mode:
                                            type: string
                                          port:
                                            format: int32
                                            type: integer
                                          service:
                                            type: string
                                        required:
                                        - port
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      httpGet:
                                        properties:
                                          host:
                                            type: string
                                          httpHeaders:
                                            items:
                                              properties:
                                                name:
                                                  type: string
                                                value:
                                                  type: string
                                              required:
                                              - name
                                              - value
                                              type: object
                                              x-kubernetes-preserve-unknown-fields: true
                                            type: array
                                          path:
                                            type: string
                                          port:
                                            x-kubernetes-int-or-string: true
                                          protocol:
                                            type: string
                                          scheme:
                                            type: string
                                        required:
                                        - port
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      initialDelaySeconds:
                                        format: int32
                                        type: integer
                                      periodSeconds:
                                        format: int32
                                        type: integer
                                      successThreshold:
                                        format: int32
                                        type: integer
                                      tcpSocket:
                                        properties:
                                          host:
                                            type: string
                                          port:
                                            x-kubernetes-int-or-string: true
                                        required:
                                        - port
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      terminationGracePeriodSeconds:
                                        format: int64
                                        type: integer
                                      timeoutSeconds:
                                        format: int32
                                        type: integer
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  name:
                                    type: string
                                  ports:
                                    items:
                                      properties:
                                        containerPort:
                                          format: int32
                                          type: integer
                                        hostIP:
                                          type: string
                                        hostPort:
                                          format: int32
                                          type: integer
                                        name:
                                          type: string
                                        protocol:
                                          type: string
                                      required:
                                      - containerPort
                                      type: object
                                      x-kubernetes-preserve-unknown-fields: true
                                    type: array
                                  readinessProbe:
                                    properties:
                                      exec:
                                        properties:
                                          command:
                                            items:
                                              type: string
                                            type: array
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      failureThreshold:
                                        format: int32
                                        type: integer
                                      grpc:
                                        properties:
                                          mode:
                                            type: string
                                          port:
                                            format: int32
                                            type: integer
                                          service:
                                            type: string
                                        required:
                                        - port
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      httpGet:
                                        properties:
                                          host:
                                            type: string
                                          httpHeaders:
                                            items:
                                              properties:
                                                name:
                                                  type: string
                                                value:
                                                  type: string
                                              required:
                                              - name
                                              - value
                                              type: object
                                              x-kubernetes-preserve-unknown-fields: true
                                            type: array
                                          path:
                                            type: string
                                          port:
                                            x-kubernetes-int-or-string: true
                                          protocol:
                                            type: string
                                          scheme:
                                            type: string
                                        required:
                                        - port
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      initialDelaySeconds:
                                        format: int32
                                        type: integer
                                      periodSeconds:
                                        format: int32
                                        type: integer
                                      successThreshold:
                                        format: int32
                                        type: integer
                                      tcpSocket:
                                        properties:
                                          host:
                                            type: string
                                          port:
                                            x-kubernetes-int-or-string: true
                                        required:
                                        - port
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      terminationGracePeriodSeconds:
                                        format: int64
                                        type: integer
                                      timeoutSeconds:
                                        format: int32
                                        type: integer
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  resizePolicy:
                                    items:
                                      properties:
                                        resourceName:
                                          type: string
                                        restartPolicy:
                                          type: string
                                      required:
                                      - resourceName
                                      - restartPolicy
                                      type: object
                                      x-kubernetes-preserve-unknown-fields: true
                                    type: array
                                  resources:
                                    properties:
                                      claims:
                                        items:
                                          properties:
                                            name:
                                              type: string
                                            request:
                                              type: string
                                          required:
                                          - name
                                          type: object
                                          x-kubernetes-preserve-unknown-fields: true
                                        type: array
                                      limits:
                                        additionalProperties:
                                          nullable: true
                                          x-kubernetes-preserve-unknown-fields: true
                                        type: object
                                      requests:
                                        additionalProperties:
                                          nullable: true
                                          x-kubernetes-preserve-unknown-fields: true
                                        type: object
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  restartPolicy:
                                    type: string
                                  restartPolicyRules:
                                    items:
                                      properties:
                                        action:
                                          type: string
                                        exitCodes:
                                          properties:
                                            operator:
                                              type: string
                                            values:
                                              items:
                                                format: int32
                                                type: integer
                                              type: array
                                          required:
                                          - operator
                                          type: object
                                          x-kubernetes-preserve-unknown-fields: true
                                      required:
                                      - action
                                      type: object
                                      x-kubernetes-preserve-unknown-fields: true
                                    type: array
                                  securityContext:
                                    properties:
                                      allowPrivilegeEscalation:
                                        type: boolean
                                      appArmorProfile:
                                        properties:
                                          localhostProfile:
                                            type: string
                                          type:
                                            type: string
                                        required:
                                        - type
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      capabilities:
                                        properties:
                                          add:
                                            items:
                                              type: string
                                            type: array
                                          drop:
                                            items:
                                              type: string
                                            type: array
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      privileged:
                                        type: boolean
                                      procMount:
                                        type: string
                                      readOnlyRootFilesystem:
                                        type: boolean
                                      runAsGroup:
                                        format: int64
                                        type: integer
                                      runAsNonRoot:
                                        type: boolean
                                      runAsUser:
                                        format: int64
                                        type: integer
                                      seLinuxOptions:
                                        properties:
                                          level:
                                            type: string
                                          role:
                                            type: string
                                          type:
                                            type: string
                                          user:
                                            type: string
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      seccompProfile:
                                        properties:
                                          localhostProfile:
                                            type: string
                                          type:
                                            type: string
                                        required:
                                        - type
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      windowsOptions:
                                        properties:
                                          gmsaCredentialSpec:
                                            type: string
                                          gmsaCredentialSpecName:
                                            type: string
                                          hostProcess:
                                            type: boolean
                                          runAsUserName:
                                            type: string
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  startupProbe:
                                    properties:
                                      exec:
                                        properties:
                                          command:
                                            items:
                                              type: string
                                            type: array
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      failureThreshold:
                                        format: int32
                                        type: integer
                                      grpc:
                                        properties:
                                          mode:
                                            type: string
                                          port:
                                            format: int32
                                            type: integer
                                          service:
                                            type: string
                                        required:
                                        - port
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      httpGet:
                                        properties:
                                          host:
                                            type: string
                                          httpHeaders:
                                            items:
                                              properties:
                                                name:
                                                  type: string
                                                value:
                                                  type: string
                                              required:
                                              - name
                                              - value
                                              type: object
                                              x-kubernetes-preserve-unknown-fields: true
                                            type: array
                                          path:
                                            type: string
                                          port:
                                            x-kubernetes-int-or-string: true
                                          protocol:
                                            type: string
                                          scheme:
                                            type: string
                                        required:
                                        - port
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      initialDelaySeconds:
                                        format: int32
                                        type: integer
                                      periodSeconds:
                                        format: int32
                                        type: integer
                                      successThreshold:
                                        format: int32
                                        type: integer
                                      tcpSocket:
                                        properties:
                                          host:
                                            type: string
                                          port:
                                            x-kubernetes-int-or-string: true
                                        required:
                                        - port
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      terminationGracePeriodSeconds:
                                        format: int64
                                        type: integer
                                      timeoutSeconds:
                                        format: int32
                                        type: integer
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  stdin:
                                    type: boolean
                                  stdinOnce:
                                    type: boolean
                                  targetContainerName:
                                    type: string
                                  terminationMessagePath:
                                    type: string
                                  terminationMessagePolicy:
                                    type: string
                                  tty:
                                    type: boolean
                                  volumeDevices:
                                    items:
                                      properties:
                                        devicePath:
                                          type: string
                                        name:
                                          type: string
                                      required:
                                      - devicePath
                                      - name
                                      type: object
                                      x-kubernetes-preserve-unknown-fields: true
                                    type: array
                                  volumeMounts:
                                    items:
                                      properties:
                                        bindMountOptions:
                                          items:
                                            type: string
                                          type: array
                                        mountPath:
                                          type: string
                                        mountPropagation:
                                          type: string
                                        name:
                                          type: string
                                        readOnly:
                                          type: boolean
                                        recursiveReadOnly:
                                          type: string
                                        subPath:
                                          type: string
                                        subPathExpr:
                                          type: string
                                      required:
                                      - mountPath
                                      - name
                                      type: object
                                      x-kubernetes-preserve-unknown-fields: true
                                    type: array
                                  workingDir:
                                    type: string
                                required:
                                - name
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              type: array
                            evictionResponders:
                              items:
                                properties:
                                  name:
                                    type: string
                                  priority:
                                    format: int32
                                    type: integer
                                required:
                                - name
                                - priority
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              type: array
                            hostAliases:
                              items:
                                properties:
                                  hostnames:
                                    items:
                                      type: string
                                    type: array
                                  ip:
                                    type: string
                                required:
                                - ip
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              type: array
                            hostIPC:
                              type: boolean
                            hostNetwork:
                              type: boolean
                            hostPID:
                              type: boolean
                            hostUsers:
                              type: boolean
                            hostname:
                              type: string
                            hostnameOverride:
                              type: string
                            imagePullSecrets:
                              items:
                                properties:
                                  name:
                                    type: string
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              type: array
                            initContainers:
                              items:
                                properties:
                                  args:
                                    items:
                                      type: string
                                    type: array
                                  command:
                                    items:
                                      type: string
                                    type: array
                                  env:
                                    items:
                                      properties:
                                        name:
                                          type: string
                                        value:
                                          type: string
                                        valueFrom:
                                          properties:
                                            configMapKeyRef:
                                              properties:
                                                key:
                                                  type: string
                                                name:
                                                  type: string
                                                optional:
                                                  type: boolean
                                              required:
                                              - key
                                              type: object
                                              x-kubernetes-preserve-unknown-fields: true
                                            fieldRef:
                                              properties:
                                                apiVersion:
                                                  type: string
                                                fieldPath:
                                                  type: string
                                              required:
                                              - fieldPath
                                              type: object
                                              x-kubernetes-preserve-unknown-fields: true
                                            fileKeyRef:
                                              properties:
                                                key:
                                                  type: string
                                                optional:
                                                  type: boolean
                                                path:
                                                  type: string
                                                volumeName:
                                                  type: string
                                              required:
                                              - key
                                              - path
                                              - volumeName
                                              type: object
                                              x-kubernetes-preserve-unknown-fields: true
                                            resourceFieldRef:
                                              properties:
                                                containerName:
                                                  type: string
                                                divisor:
                                                  nullable: true
                                                  x-kubernetes-preserve-unknown-fields: true
                                                resource:
                                                  type: string
                                              required:
                                              - resource
                                              type: object
                                              x-kubernetes-preserve-unknown-fields: true
                                            secretKeyRef:
                                              properties:
                                                key:
                                                  type: string
                                                name:
                                                  type: string
                                                optional:
                                                  type: boolean
                                              required:
                                              - key
                                              type: object
                                              x-kubernetes-preserve-unknown-fields: true
                                          type: object
                                          x-kubernetes-preserve-unknown-fields: true
                                      required:
                                      - name
                                      type: object
                                      x-kubernetes-preserve-unknown-fields: true
                                    type: array
                                  envFrom:
                                    items:
                                      properties:
                                        configMapRef:
                                          properties:
                                            name:
                                              type: string
                                            optional:
                                              type: boolean
                                          type: object
                                          x-kubernetes-preserve-unknown-fields: true
                                        prefix:
                                          type: string
                                        secretRef:
                                          properties:
                                            name:
                                              type: string
                                            optional:
                                              type: boolean
                                          type: object
                                          x-kubernetes-preserve-unknown-fields: true
                                      type: object
                                      x-kubernetes-preserve-unknown-fields: true
                                    type: array
                                  image:
                                    type: string
                                  imagePullPolicy:
                                    type: string
                                  lifecycle:
                                    properties:
                                      postStart:
                                        properties:
                                          exec:
                                            properties:
                                              command:
                                                items:
                                                  type: string
                                                type: array
                                            type: object
                                            x-kubernetes-preserve-unknown-fields: true
                                          httpGet:
                                            properties:
                                              host:
                                                type: string
                                              httpHeaders:
                                                items:
                                                  properties:
                                                    name:
                                                      type: string
                                                    value:
                                                      type: string
                                                  required:
                                                  - name
                                                  - value
                                                  type: object
                                                  x-kubernetes-preserve-unknown-fields: true
                                                type: array
                                              path:
                                                type: string
                                              port:
                                                x-kubernetes-int-or-string: true
                                              protocol:
                                                type: string
                                              scheme:
                                                type: string
                                            required:
                                            - port
                                            type: object
                                            x-kubernetes-preserve-unknown-fields: true
                                          sleep:
                                            properties:
                                              seconds:
                                                format: int64
                                                type: integer
                                            required:
                                            - seconds
                                            type: object
                                            x-kubernetes-preserve-unknown-fields: true
                                          tcpSocket:
                                            properties:
                                              host:
                                                type: string
                                              port:
                                                x-kubernetes-int-or-string: true
                                            required:
                                            - port
                                            type: object
                                            x-kubernetes-preserve-unknown-fields: true
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      preStop:
                                        properties:
                                          exec:
                                            properties:
                                              command:
                                                items:
                                                  type: string
                                                type: array
                                            type: object
                                            x-kubernetes-preserve-unknown-fields: true
                                          httpGet:
                                            properties:
                                              host:
                                                type: string
                                              httpHeaders:
                                                items:
                                                  properties:
                                                    name:
                                                      type: string
                                                    value:
                                                      type: string
                                                  required:
                                                  - name
                                                  - value
                                                  type: object
                                                  x-kubernetes-preserve-unknown-fields: true
                                                type: array
                                              path:
                                                type: string
                                              port:
                                                x-kubernetes-int-or-string: true
                                              protocol:
                                                type: string
                                              scheme:
                                                type: string
                                            required:
                                            - port
                                            type: object
                                            x-kubernetes-preserve-unknown-fields: true
                                          sleep:
                                            properties:
                                              seconds:
                                                format: int64
                                                type: integer
                                            required:
                                            - seconds
                                            type: object
                                            x-kubernetes-preserve-unknown-fields: true
                                          tcpSocket:
                                            properties:
                                              host:
                                                type: string
                                              port:
                                                x-kubernetes-int-or-string: true
                                            required:
                                            - port
                                            type: object
                                            x-kubernetes-preserve-unknown-fields: true
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      stopSignal:
                                        type: string
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  livenessProbe:
                                    properties:
                                      exec:
                                        properties:
                                          command:
                                            items:
                                              type: string
                                            type: array
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      failureThreshold:
                                        format: int32
                                        type: integer
                                      grpc:
                                        properties:
                                          mode:
                                            type: string
                                          port:
                                            format: int32
                                            type: integer
                                          service:
                                            type: string
                                        required:
                                        - port
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      httpGet:
                                        properties:
                                          host:
                                            type: string
                                          httpHeaders:
                                            items:
                                              properties:
                                                name:
                                                  type: string
                                                value:
                                                  type: string
                                              required:
                                              - name
                                              - value
                                              type: object
                                              x-kubernetes-preserve-unknown-fields: true
                                            type: array
                                          path:
                                            type: string
                                          port:
                                            x-kubernetes-int-or-string: true
                                          protocol:
                                            type: string
                                          scheme:
                                            type: string
                                        required:
                                        - port
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      initialDelaySeconds:
                                        format: int32
                                        type: integer
                                      periodSeconds:
                                        format: int32
                                        type: integer
                                      successThreshold:
                                        format: int32
                                        type: integer
                                      tcpSocket:
                                        properties:
                                          host:
                                            type: string
                                          port:
                                            x-kubernetes-int-or-string: true
                                        required:
                                        - port
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      terminationGracePeriodSeconds:
                                        format: int64
                                        type: integer
                                      timeoutSeconds:
                                        format: int32
                                        type: integer
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  name:
                                    type: string
                                  ports:
                                    items:
                                      properties:
                                        containerPort:
                                          format: int32
                                          type: integer
                                        hostIP:
                                          type: string
                                        hostPort:
                                          format: int32
                                          type: integer
                                        name:
                                          type: string
                                        protocol:
                                          type: string
                                      required:
                                      - containerPort
                                      type: object
                                      x-kubernetes-preserve-unknown-fields: true
                                    type: array
                                  readinessProbe:
                                    properties:
                                      exec:
                                        properties:
                                          command:
                                            items:
                                              type: string
                                            type: array
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      failureThreshold:
                                        format: int32
                                        type: integer
                                      grpc:
                                        properties:
                                          mode:
                                            type: string
                                          port:
                                            format: int32
                                            type: integer
                                          service:
                                            type: string
                                        required:
                                        - port
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      httpGet:
                                        properties:
                                          host:
                                            type: string
                                          httpHeaders:
                                            items:
                                              properties:
                                                name:
                                                  type: string
                                                value:
                                                  type: string
                                              required:
                                              - name
                                              - value
                                              type: object
                                              x-kubernetes-preserve-unknown-fields: true
                                            type: array
                                          path:
                                            type: string
                                          port:
                                            x-kubernetes-int-or-string: true
                                          protocol:
                                            type: string
                                          scheme:
                                            type: string
                                        required:
                                        - port
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      initialDelaySeconds:
                                        format: int32
                                        type: integer
                                      periodSeconds:
                                        format: int32
                                        type: integer
                                      successThreshold:
                                        format: int32
                                        type: integer
                                      tcpSocket:
                                        properties:
                                          host:
                                            type: string
                                          port:
                                            x-kubernetes-int-or-string: true
                                        required:
                                        - port
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      terminationGracePeriodSeconds:
                                        format: int64
                                        type: integer
                                      timeoutSeconds:
                                        format: int32
                                        type: integer
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  resizePolicy:
                                    items:
                                      properties:
                                        resourceName:
                                          type: string
                                        restartPolicy:
                                          type: string
                                      required:
                                      - resourceName
                                      - restartPolicy
                                      type: object
                                      x-kubernetes-preserve-unknown-fields: true
                                    type: array
                                  resources:
                                    properties:
                                      claims:
                                        items:
                                          properties:
                                            name:
                                              type: string
                                            request:
                                              type: string
                                          required:
                                          - name
                                          type: object
                                          x-kubernetes-preserve-unknown-fields: true
                                        type: array
                                      limits:
                                        additionalProperties:
                                          nullable: true
                                          x-kubernetes-preserve-unknown-fields: true
                                        type: object
                                      requests:
                                        additionalProperties:
                                          nullable: true
                                          x-kubernetes-preserve-unknown-fields: true
                                        type: object
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  restartPolicy:
                                    type: string
                                  restartPolicyRules:
                                    items:
                                      properties:
                                        action:
                                          type: string
                                        exitCodes:
                                          properties:
                                            operator:
                                              type: string
                                            values:
                                              items:
                                                format: int32
                                                type: integer
                                              type: array
                                          required:
                                          - operator
                                          type: object
                                          x-kubernetes-preserve-unknown-fields: true
                                      required:
                                      - action
                                      type: object
                                      x-kubernetes-preserve-unknown-fields: true
                                    type: array
                                  securityContext:
                                    properties:
                                      allowPrivilegeEscalation:
                                        type: boolean
                                      appArmorProfile:
                                        properties:
                                          localhostProfile:
                                            type: string
                                          type:
                                            type: string
                                        required:
                                        - type
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      capabilities:
                                        properties:
                                          add:
                                            items:
                                              type: string
                                            type: array
                                          drop:
                                            items:
                                              type: string
                                            type: array
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      privileged:
                                        type: boolean
                                      procMount:
                                        type: string
                                      readOnlyRootFilesystem:
                                        type: boolean
                                      runAsGroup:
                                        format: int64
                                        type: integer
                                      runAsNonRoot:
                                        type: boolean
                                      runAsUser:
                                        format: int64
                                        type: integer
                                      seLinuxOptions:
                                        properties:
                                          level:
                                            type: string
                                          role:
                                            type: string
                                          type:
                                            type: string
                                          user:
                                            type: string
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      seccompProfile:
                                        properties:
                                          localhostProfile:
                                            type: string
                                          type:
                                            type: string
                                        required:
                                        - type
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      windowsOptions:
                                        properties:
                                          gmsaCredentialSpec:
                                            type: string
                                          gmsaCredentialSpecName:
                                            type: string
                                          hostProcess:
                                            type: boolean
                                          runAsUserName:
                                            type: string
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  startupProbe:
                                    properties:
                                      exec:
                                        properties:
                                          command:
                                            items:
                                              type: string
                                            type: array
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      failureThreshold:
                                        format: int32
                                        type: integer
                                      grpc:
                                        properties:
                                          mode:
                                            type: string
                                          port:
                                            format: int32
                                            type: integer
                                          service:
                                            type: string
                                        required:
                                        - port
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      httpGet:
                                        properties:
                                          host:
                                            type: string
                                          httpHeaders:
                                            items:
                                              properties:
                                                name:
                                                  type: string
                                                value:
                                                  type: string
                                              required:
                                              - name
                                              - value
                                              type: object
                                              x-kubernetes-preserve-unknown-fields: true
                                            type: array
                                          path:
                                            type: string
                                          port:
                                            x-kubernetes-int-or-string: true
                                          protocol:
                                            type: string
                                          scheme:
                                            type: string
                                        required:
                                        - port
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      initialDelaySeconds:
                                        format: int32
                                        type: integer
                                      periodSeconds:
                                        format: int32
                                        type: integer
                                      successThreshold:
                                        format: int32
                                        type: integer
                                      tcpSocket:
                                        properties:
                                          host:
                                            type: string
                                          port:
                                            x-kubernetes-int-or-string: true
                                        required:
                                        - port
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      terminationGracePeriodSeconds:
                                        format: int64
                                        type: integer
                                      timeoutSeconds:
                                        format: int32
                                        type: integer
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  stdin:
                                    type: boolean
                                  stdinOnce:
                                    type: boolean
                                  terminationMessagePath:
                                    type: string
                                  terminationMessagePolicy:
                                    type: string
                                  tty:
                                    type: boolean
                                  volumeDevices:
                                    items:
                                      properties:
                                        devicePath:
                                          type: string
                                        name:
                                          type: string
                                      required:
                                      - devicePath
                                      - name
                                      type: object
                                      x-kubernetes-preserve-unknown-fields: true
                                    type: array
                                  volumeMounts:
                                    items:
                                      properties:
                                        bindMountOptions:
                                          items:
                                            type: string
                                          type: array
                                        mountPath:
                                          type: string
                                        mountPropagation:
                                          type: string
                                        name:
                                          type: string
                                        readOnly:
                                          type: boolean
                                        recursiveReadOnly:
                                          type: string
                                        subPath:
                                          type: string
                                        subPathExpr:
                                          type: string
                                      required:
                                      - mountPath
                                      - name
                                      type: object
                                      x-kubernetes-preserve-unknown-fields: true
                                    type: array
                                  workingDir:
                                    type: string
                                required:
                                - name
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              type: array
                            nodeName:
                              type: string
                            nodeSelector:
                              additionalProperties:
                                type: string
                              type: object
                            os:
                              properties:
                                name:
                                  type: string
                              required:
                              - name
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            overhead:
                              additionalProperties:
                                nullable: true
                                x-kubernetes-preserve-unknown-fields: true
                              type: object
                            preemptionPolicy:
                              type: string
                            priority:
                              format: int32
                              type: integer
                            priorityClassName:
                              type: string
                            readinessGates:
                              items:
                                properties:
                                  conditionType:
                                    type: string
                                required:
                                - conditionType
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              type: array
                            resourceClaims:
                              items:
                                properties:
                                  name:
                                    type: string
                                  resourceClaimName:
                                    type: string
                                  resourceClaimTemplateName:
                                    type: string
                                required:
                                - name
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              type: array
                            resources:
                              properties:
                                claims:
                                  items:
                                    properties:
                                      name:
                                        type: string
                                      request:
                                        type: string
                                    required:
                                    - name
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  type: array
                                limits:
                                  additionalProperties:
                                    nullable: true
                                    x-kubernetes-preserve-unknown-fields: true
                                  type: object
                                requests:
                                  additionalProperties:
                                    nullable: true
                                    x-kubernetes-preserve-unknown-fields: true
                                  type: object
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            restartPolicy:
                              type: string
                            runtimeClassName:
                              type: string
                            schedulerName:
                              type: string
                            schedulingGates:
                              items:
                                properties:
                                  name:
                                    type: string
                                required:
                                - name
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              type: array
                            schedulingGroup:
                              properties:
                                podGroupName:
                                  type: string
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            securityContext:
                              properties:
                                appArmorProfile:
                                  properties:
                                    localhostProfile:
                                      type: string
                                    type:
                                      type: string
                                  required:
                                  - type
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                fsGroup:
                                  format: int64
                                  type: integer
                                fsGroupChangePolicy:
                                  type: string
                                runAsGroup:
                                  format: int64
                                  type: integer
                                runAsNonRoot:
                                  type: boolean
                                runAsUser:
                                  format: int64
                                  type: integer
                                seLinuxChangePolicy:
                                  type: string
                                seLinuxOptions:
                                  properties:
                                    level:
                                      type: string
                                    role:
                                      type: string
                                    type:
                                      type: string
                                    user:
                                      type: string
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                seccompProfile:
                                  properties:
                                    localhostProfile:
                                      type: string
                                    type:
                                      type: string
                                  required:
                                  - type
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                supplementalGroups:
                                  items:
                                    format: int64
                                    type: integer
                                  type: array
                                supplementalGroupsPolicy:
                                  type: string
                                sysctls:
                                  items:
                                    properties:
                                      name:
                                        type: string
                                      value:
                                        type: string
                                    required:
                                    - name
                                    - value
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  type: array
                                windowsOptions:
                                  properties:
                                    gmsaCredentialSpec:
                                      type: string
                                    gmsaCredentialSpecName:
                                      type: string
                                    hostProcess:
                                      type: boolean
                                    runAsUserName:
                                      type: string
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            serviceAccount:
                              type: string
                            serviceAccountName:
                              type: string
                            setHostnameAsFQDN:
                              type: boolean
                            shareProcessNamespace:
                              type: boolean
                            subdomain:
                              type: string
                            terminationGracePeriodSeconds:
                              format: int64
                              type: integer
                            tolerations:
                              items:
                                properties:
                                  effect:
                                    type: string
                                  key:
                                    type: string
                                  operator:
                                    type: string
                                  tolerationSeconds:
                                    format: int64
                                    type: integer
                                  value:
                                    type: string
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              type: array
                            topologySpreadConstraints:
                              items:
                                properties:
                                  labelSelector:
                                    properties:
                                      matchExpressions:
                                        items:
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              items:
                                                type: string
                                              type: array
                                          required:
                                          - key
                                          - operator
                                          type: object
                                          x-kubernetes-preserve-unknown-fields: true
                                        type: array
                                      matchLabels:
                                        additionalProperties:
                                          type: string
                                        type: object
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  matchLabelKeys:
                                    items:
                                      type: string
                                    type: array
                                  maxSkew:
                                    format: int32
                                    type: integer
                                  minDomains:
                                    format: int32
                                    type: integer
                                  nodeAffinityPolicy:
                                    type: string
                                  nodeTaintsPolicy:
                                    type: string
                                  topologyKey:
                                    type: string
                                  whenUnsatisfiable:
                                    type: string
                                required:
                                - maxSkew
                                - topologyKey
                                - whenUnsatisfiable
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              type: array
                            volumes:
                              items:
                                properties:
                                  awsElasticBlockStore:
                                    properties:
                                      fsType:
                                        type: string
                                      partition:
                                        format: int32
                                        type: integer
                                      readOnly:
                                        type: boolean
                                      volumeID:
                                        type: string
                                    required:
                                    - volumeID
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  azureDisk:
                                    properties:
                                      cachingMode:
                                        type: string
                                      diskName:
                                        type: string
                                      diskURI:
                                        type: string
                                      fsType:
                                        type: string
                                      kind:
                                        type: string
                                      readOnly:
                                        type: boolean
                                    required:
                                    - diskName
                                    - diskURI
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  azureFile:
                                    properties:
                                      readOnly:
                                        type: boolean
                                      secretName:
                                        type: string
                                      shareName:
                                        type: string
                                    required:
                                    - secretName
                                    - shareName
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  cephfs:
                                    properties:
                                      monitors:
                                        items:
                                          type: string
                                        type: array
                                      path:
                                        type: string
                                      readOnly:
                                        type: boolean
                                      secretFile:
                                        type: string
                                      secretRef:
                                        properties:
                                          name:
                                            type: string
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      user:
                                        type: string
                                    required:
                                    - monitors
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  cinder:
                                    properties:
                                      fsType:
                                        type: string
                                      readOnly:
                                        type: boolean
                                      secretRef:
                                        properties:
                                          name:
                                            type: string
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      volumeID:
                                        type: string
                                    required:
                                    - volumeID
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  configMap:
                                    properties:
                                      defaultMode:
                                        format: int32
                                        type: integer
                                      defaultUser:
                                        format: int64
                                        type: integer
                                      items:
                                        items:
                                          properties:
                                            key:
                                              type: string
                                            mode:
                                              format: int32
                                              type: integer
                                            path:
                                              type: string
                                            user:
                                              format: int64
                                              type: integer
                                          required:
                                          - key
                                          - path
                                          type: object
                                          x-kubernetes-preserve-unknown-fields: true
                                        type: array
                                      name:
                                        type: string
                                      optional:
                                        type: boolean
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  csi:
                                    properties:
                                      driver:
                                        type: string
                                      fsType:
                                        type: string
                                      nodePublishSecretRef:
                                        properties:
                                          name:
                                            type: string
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      readOnly:
                                        type: boolean
                                      volumeAttributes:
                                        additionalProperties:
                                          type: string
                                        type: object
                                    required:
                                    - driver
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  downwardAPI:
                                    properties:
                                      defaultMode:
                                        format: int32
                                        type: integer
                                      defaultUser:
                                        format: int64
                                        type: integer
                                      items:
                                        items:
                                          properties:
                                            fieldRef:
                                              properties:
                                                apiVersion:
                                                  type: string
                                                fieldPath:
                                                  type: string
                                              required:
                                              - fieldPath
                                              type: object
                                              x-kubernetes-preserve-unknown-fields: true
                                            mode:
                                              format: int32
                                              type: integer
                                            path:
                                              type: string
                                            resourceFieldRef:
                                              properties:
                                                containerName:
                                                  type: string
                                                divisor:
                                                  nullable: true
                                                  x-kubernetes-preserve-unknown-fields: true
                                                resource:
                                                  type: string
                                              required:
                                              - resource
                                              type: object
                                              x-kubernetes-preserve-unknown-fields: true
                                            user:
                                              format: int64
                                              type: integer
                                          required:
                                          - path
                                          type: object
                                          x-kubernetes-preserve-unknown-fields: true
                                        type: array
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  emptyDir:
                                    properties:
                                      medium:
                                        type: string
                                      mode:
                                        format: int32
                                        type: integer
                                      sizeLimit:
                                        nullable: true
                                        x-kubernetes-preserve-unknown-fields: true
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  ephemeral:
                                    properties:
                                      volumeClaimTemplate:
                                        properties:
                                          metadata:
                                            properties:
                                              annotations:
                                                additionalProperties:
                                                  type: string
                                                type: object
                                              creationTimestamp:
                                                nullable: true
                                                type: string
                                              deletionGracePeriodSeconds:
                                                format: int64
                                                type: integer
                                              deletionTimestamp:
                                                format: date-time
                                                type: string
                                              finalizers:
                                                items:
                                                  type: string
                                                type: array
                                              generateName:
                                                type: string
                                              generation:
                                                format: int64
                                                type: integer
                                              labels:
                                                additionalProperties:
                                                  type: string
                                                type: object
                                              managedFields:
                                                items:
                                                  properties:
                                                    apiVersion:
                                                      type: string
                                                    fieldsType:
                                                      type: string
                                                    fieldsV1:
                                                      type: object
                                                      x-kubernetes-preserve-unknown-fields: true
                                                    manager:
                                                      type: string
                                                    operation:
                                                      type: string
                                                    subresource:
                                                      type: string
                                                    time:
                                                      format: date-time
                                                      type: string
                                                  type: object
                                                  x-kubernetes-preserve-unknown-fields: true
                                                type: array
                                              name:
                                                type: string
                                              namespace:
                                                type: string
                                              ownerReferences:
                                                items:
                                                  properties:
                                                    apiVersion:
                                                      type: string
                                                    blockOwnerDeletion:
                                                      type: boolean
                                                    controller:
                                                      type: boolean
                                                    kind:
                                                      type: string
                                                    name:
                                                      type: string
                                                    uid:
                                                      type: string
                                                  required:
                                                  - apiVersion
                                                  - kind
                                                  - name
                                                  - uid
                                                  type: object
                                                  x-kubernetes-preserve-unknown-fields: true
                                                type: array
                                              resourceVersion:
                                                type: string
                                              selfLink:
                                                type: string
                                              uid:
                                                type: string
                                            type: object
                                            x-kubernetes-preserve-unknown-fields: true
                                          spec:
                                            properties:
                                              accessModes:
                                                items:
                                                  type: string
                                                type: array
                                              dataSource:
                                                properties:
                                                  apiGroup:
                                                    type: string
                                                  kind:
                                                    type: string
                                                  name:
                                                    type: string
                                                required:
                                                - kind
                                                - name
                                                type: object
                                                x-kubernetes-preserve-unknown-fields: true
                                              dataSourceRef:
                                                properties:
                                                  apiGroup:
                                                    type: string
                                                  kind:
                                                    type: string
                                                  name:
                                                    type: string
                                                  namespace:
                                                    type: string
                                                required:
                                                - kind
                                                - name
                                                type: object
                                                x-kubernetes-preserve-unknown-fields: true
                                              resources:
                                                properties:
                                                  limits:
                                                    additionalProperties:
                                                      nullable: true
                                                      x-kubernetes-preserve-unknown-fields: true
                                                    type: object
                                                  requests:
                                                    additionalProperties:
                                                      nullable: true
                                                      x-kubernetes-preserve-unknown-fields: true
                                                    type: object
                                                type: object
                                                x-kubernetes-preserve-unknown-fields: true
                                              selector:
                                                properties:
                                                  matchExpressions:
                                                    items:
                                                      properties:
                                                        key:
                                                          type: string
                                                        operator:
                                                          type: string
                                                        values:
                                                          items:
                                                            type: string
                                                          type: array
                                                      required:
                                                      - key
                                                      - operator
                                                      type: object
                                                      x-kubernetes-preserve-unknown-fields: true
                                                    type: array
                                                  matchLabels:
                                                    additionalProperties:
                                                      type: string
                                                    type: object
                                                type: object
                                                x-kubernetes-preserve-unknown-fields: true
                                              storageClassName:
                                                type: string
                                              volumeAttributesClassName:
                                                type: string
                                              volumeMode:
                                                type: string
                                              volumeName:
                                                type: string
                                            type: object
                                            x-kubernetes-preserve-unknown-fields: true
                                        required:
                                        - spec
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  fc:
                                    properties:
                                      fsType:
                                        type: string
                                      lun:
                                        format: int32
                                        type: integer
                                      readOnly:
                                        type: boolean
                                      targetWWNs:
                                        items:
                                          type: string
                                        type: array
                                      wwids:
                                        items:
                                          type: string
                                        type: array
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  flexVolume:
                                    properties:
                                      driver:
                                        type: string
                                      fsType:
                                        type: string
                                      options:
                                        additionalProperties:
                                          type: string
                                        type: object
                                      readOnly:
                                        type: boolean
                                      secretRef:
                                        properties:
                                          name:
                                            type: string
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                    required:
                                    - driver
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  flocker:
                                    properties:
                                      datasetName:
                                        type: string
                                      datasetUUID:
                                        type: string
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  gcePersistentDisk:
                                    properties:
                                      fsType:
                                        type: string
                                      partition:
                                        format: int32
                                        type: integer
                                      pdName:
                                        type: string
                                      readOnly:
                                        type: boolean
                                    required:
                                    - pdName
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  gitRepo:
                                    properties:
                                      directory:
                                        type: string
                                      repository:
                                        type: string
                                      revision:
                                        type: string
                                    required:
                                    - repository
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  glusterfs:
                                    properties:
                                      endpoints:
                                        type: string
                                      path:
                                        type: string
                                      readOnly:
                                        type: boolean
                                    required:
                                    - endpoints
                                    - path
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  hostPath:
                                    properties:
                                      path:
                                        type: string
                                      type:
                                        type: string
                                    required:
                                    - path
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  image:
                                    properties:
                                      pullPolicy:
                                        type: string
                                      reference:
                                        type: string
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  iscsi:
                                    properties:
                                      chapAuthDiscovery:
                                        type: boolean
                                      chapAuthSession:
                                        type: boolean
                                      fsType:
                                        type: string
                                      initiatorName:
                                        type: string
                                      iqn:
                                        type: string
                                      iscsiInterface:
                                        type: string
                                      lun:
                                        format: int32
                                        type: integer
                                      portals:
                                        items:
                                          type: string
                                        type: array
                                      readOnly:
                                        type: boolean
                                      secretRef:
                                        properties:
                                          name:
                                            type: string
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      targetPortal:
                                        type: string
                                    required:
                                    - iqn
                                    - lun
                                    - targetPortal
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  name:
                                    type: string
                                  nfs:
                                    properties:
                                      path:
                                        type: string
                                      readOnly:
                                        type: boolean
                                      server:
                                        type: string
                                    required:
                                    - path
                                    - server
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  persistentVolumeClaim:
                                    properties:
                                      claimName:
                                        type: string
                                      readOnly:
                                        type: boolean
                                    required:
                                    - claimName
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  photonPersistentDisk:
                                    properties:
                                      fsType:
                                        type: string
                                      pdID:
                                        type: string
                                    required:
                                    - pdID
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  portworxVolume:
                                    properties:
                                      fsType:
                                        type: string
                                      readOnly:
                                        type: boolean
                                      volumeID:
                                        type: string
                                    required:
                                    - volumeID
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  projected:
                                    properties:
                                      defaultMode:
                                        format: int32
                                        type: integer
                                      defaultUser:
                                        format: int64
                                        type: integer
                                      sources:
                                        items:
                                          properties:
                                            clusterTrustBundle:
                                              properties:
                                                labelSelector:
                                                  properties:
                                                    matchExpressions:
                                                      items:
                                                        properties:
                                                          key:
                                                            type: string
                                                          operator:
                                                            type: string
                                                          values:
                                                            items:
                                                              type: string
                                                            type: array
                                                        required:
                                                        - key
                                                        - operator
                                                        type: object
                                                        x-kubernetes-preserve-unknown-fields: true
                                                      type: array
                                                    matchLabels:
                                                      additionalProperties:
                                                        type: string
                                                      type: object
                                                  type: object
                                                  x-kubernetes-preserve-unknown-fields: true
                                                name:
                                                  type: string
                                                optional:
                                                  type: boolean
                                                path:
                                                  type: string
                                                signerName:
                                                  type: string
                                                user:
                                                  format: int64
                                                  type: integer
                                              required:
                                              - path
                                              type: object
                                              x-kubernetes-preserve-unknown-fields: true
                                            configMap:
                                              properties:
                                                items:
                                                  items:
                                                    properties:
                                                      key:
                                                        type: string
                                                      mode:
                                                        format: int32
                                                        type: integer
                                                      path:
                                                        type: string
                                                      user:
                                                        format: int64
                                                        type: integer
                                                    required:
                                                    - key
                                                    - path
                                                    type: object
                                                    x-kubernetes-preserve-unknown-fields: true
                                                  type: array
                                                name:
                                                  type: string
                                                optional:
                                                  type: boolean
                                              type: object
                                              x-kubernetes-preserve-unknown-fields: true
                                            downwardAPI:
                                              properties:
                                                items:
                                                  items:
                                                    properties:
                                                      fieldRef:
                                                        properties:
                                                          apiVersion:
                                                            type: string
                                                          fieldPath:
                                                            type: string
                                                        required:
                                                        - fieldPath
                                                        type: object
                                                        x-kubernetes-preserve-unknown-fields: true
                                                      mode:
                                                        format: int32
                                                        type: integer
                                                      path:
                                                        type: string
                                                      resourceFieldRef:
                                                        properties:
                                                          containerName:
                                                            type: string
                                                          divisor:
                                                            nullable: true
                                                            x-kubernetes-preserve-unknown-fields: true
                                                          resource:
                                                            type: string
                                                        required:
                                                        - resource
                                                        type: object
                                                        x-kubernetes-preserve-unknown-fields: true
                                                      user:
                                                        format: int64
                                                        type: integer
                                                    required:
                                                    - path
                                                    type: object
                                                    x-kubernetes-preserve-unknown-fields: true
                                                  type: array
                                              type: object
                                              x-kubernetes-preserve-unknown-fields: true
                                            podCertificate:
                                              properties:
                                                certificateChainPath:
                                                  type: string
                                                credentialBundlePath:
                                                  type: string
                                                keyPath:
                                                  type: string
                                                keyType:
                                                  type: string
                                                maxExpirationSeconds:
                                                  format: int32
                                                  type: integer
                                                signerName:
                                                  type: string
                                                user:
                                                  format: int64
                                                  type: integer
                                                userAnnotations:
                                                  additionalProperties:
                                                    type: string
                                                  type: object
                                              required:
                                              - keyType
                                              - signerName
                                              type: object
                                              x-kubernetes-preserve-unknown-fields: true
                                            secret:
                                              properties:
                                                items:
                                                  items:
                                                    properties:
                                                      key:
                                                        type: string
                                                      mode:
                                                        format: int32
                                                        type: integer
                                                      path:
                                                        type: string
                                                      user:
                                                        format: int64
                                                        type: integer
                                                    required:
                                                    - key
                                                    - path
                                                    type: object
                                                    x-kubernetes-preserve-unknown-fields: true
                                                  type: array
                                                name:
                                                  type: string
                                                optional:
                                                  type: boolean
                                              type: object
                                              x-kubernetes-preserve-unknown-fields: true
                                            serviceAccountToken:
                                              properties:
                                                audience:
                                                  type: string
                                                expirationSeconds:
                                                  format: int64
                                                  type: integer
                                                path:
                                                  type: string
                                                user:
                                                  format: int64
                                                  type: integer
                                              required:
                                              - path
                                              type: object
                                              x-kubernetes-preserve-unknown-fields: true
                                          type: object
                                          x-kubernetes-preserve-unknown-fields: true
                                        type: array
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  quobyte:
                                    properties:
                                      group:
                                        type: string
                                      readOnly:
                                        type: boolean
                                      registry:
                                        type: string
                                      tenant:
                                        type: string
                                      user:
                                        type: string
                                      volume:
                                        type: string
                                    required:
                                    - registry
                                    - volume
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  rbd:
                                    properties:
                                      fsType:
                                        type: string
                                      image:
                                        type: string
                                      keyring:
                                        type: string
                                      monitors:
                                        items:
                                          type: string
                                        type: array
                                      pool:
                                        type: string
                                      readOnly:
                                        type: boolean
                                      secretRef:
                                        properties:
                                          name:
                                            type: string
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      user:
                                        type: string
                                    required:
                                    - image
                                    - monitors
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  scaleIO:
                                    properties:
                                      fsType:
                                        type: string
                                      gateway:
                                        type: string
                                      protectionDomain:
                                        type: string
                                      readOnly:
                                        type: boolean
                                      secretRef:
                                        properties:
                                          name:
                                            type: string
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      sslEnabled:
                                        type: boolean
                                      storageMode:
                                        type: string
                                      storagePool:
                                        type: string
                                      system:
                                        type: string
                                      volumeName:
                                        type: string
                                    required:
                                    - gateway
                                    - secretRef
                                    - system
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  secret:
                                    properties:
                                      defaultMode:
                                        format: int32
                                        type: integer
                                      defaultUser:
                                        format: int64
                                        type: integer
                                      items:
                                        items:
                                          properties:
                                            key:
                                              type: string
                                            mode:
                                              format: int32
                                              type: integer
                                            path:
                                              type: string
                                            user:
                                              format: int64
                                              type: integer
                                          required:
                                          - key
                                          - path
                                          type: object
                                          x-kubernetes-preserve-unknown-fields: true
                                        type: array
                                      optional:
                                        type: boolean
                                      secretName:
                                        type: string
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  storageos:
                                    properties:
                                      fsType:
                                        type: string
                                      readOnly:
                                        type: boolean
                                      secretRef:
                                        properties:
                                          name:
                                            type: string
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                      volumeName:
                                        type: string
                                      volumeNamespace:
                                        type: string
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  vsphereVolume:
                                    properties:
                                      fsType:
                                        type: string
                                      storagePolicyID:
                                        type: string
                                      storagePolicyName:
                                        type: string
                                      volumePath:
                                        type: string
                                    required:
                                    - volumePath
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                required:
                                - name
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              type: array
                          required:
                          - containers
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                      type: object
                  type: object
                description: "The replicas of each role: Master (one at most) and Worker."
                type: object
              runPolicy:
                default: {}
                description: How the job is run, retried and cleaned up.
                properties:
                  activeDeadlineSeconds:
                    description: Fail the job this long after status.startTime. The clock starts again when the job is resumed.
                    format: int64
                    type: integer
                  backoffLimit:
                    description: How many retries the job gets in total, counting both container restarts and pod replacements. Disruptions, such as evictions, do not count. By default there is no limit.
                    format: int32
                    type: integer
                  cleanPodGraceSeconds:
                    description: How long clean-up waits before it deletes replicas that are still working after the job succeeds, or the failed pod after the job fails. Defaults to 300 if cleanPodPolicy is unset, and otherwise to 0.
                    format: int32
                    type: integer
                  cleanPodMaxGraceSeconds:
                    description: The longest that clean-up waits, after the job succeeds, for a replica that has logged within the last cleanPodGraceSeconds. Defaults to 3600 if cleanPodPolicy and cleanPodGraceSeconds are both unset, and otherwise to 0.
                    format: int32
                    type: integer
                  cleanPodPolicy:
                    description: "Which pods to delete when the job ends: Running (the default), All or None. Running deletes the pods that are still running or that would restart."
                    type: string
                  forceDeleteAfterSeconds:
                    description: Force-delete a pod that is still terminating this long after its grace period, as on a lost node. Off by default, because the pod's program may still be running.
                    format: int64
                    type: integer
                  lostNodeSeconds:
                    description: Replace a pod once its node has been unreachable for this long. The replacement does not use a retry. Off by default, because the program may still be running on a node that is only cut off.
                    format: int64
                    type: integer
                  managedBy:
                    description: "The controller that manages the job: kueue.x-k8s.io/multikueue, or the name of Kubeflow's operator, which is the default and means this operator. It cannot be changed."
                    type: string
                  podFailurePolicy:
                    description: Rules for failed pods, consulted before the replica's restartPolicy.
                    properties:
                      rules:
                        description: The first rule that matches applies.
                        items:
                          description: One rule. It has either onExitCodes or onPodConditions.
                          properties:
                            action:
                              description: "What to do when the rule matches: FailJob, Ignore (retry without counting against backoffLimit) or Count (retry, and count against backoffLimit)."
                              type: string
                            onExitCodes:
                              description: Matches a pod in which a container exited with a non-zero code before any disruption began.
                              properties:
                                containerName:
                                  description: The container or init container to look at. By default, all of them.
                                  type: string
                                operator:
                                  description: Whether the exit code must be among the values (In) or not among them (NotIn).
                                  type: string
                                values:
                                  description: The exit codes.
                                  items:
                                    format: int32
                                    type: integer
                                  type: array
                              required:
                              - operator
                              - values
                              type: object
                            onPodConditions:
                              description: Matches a pod that has any of these conditions. Every disruption matches DisruptionTarget.
                              items:
                                description: A pod condition to look for.
                                properties:
                                  status:
                                    description: "The condition's status: True (the default), False or Unknown."
                                    type: string
                                  type:
                                    description: The condition's type, such as DisruptionTarget.
                                    type: string
                                required:
                                - type
                                type: object
                              type: array
                          required:
                          - action
                          type: object
                        type: array
                    required:
                    - rules
                    type: object
                  reportProgress:
                    description: Let the program report its progress and metrics, which appear in status.trainerStatus. Hugging Face's Trainer does this with no change to your code.
                    type: boolean
                  restartScope:
                    description: "What restarts when a trainer fails or is lost: Replica or Job. Job also retries under restartPolicy Never. By default, trainers that depend on each other restart together, and others restart alone. It cannot be changed."
                    type: string
                  schedulingPolicy:
                    description: Settings for a gang scheduler, which starts all of the job's pods together or none of them.
                    properties:
                      minAvailable:
                        description: How many pods must fit before any starts. Defaults to all of them.
                        format: int32
                        type: integer
                      minResources:
                        additionalProperties:
                          nullable: true
                          x-kubernetes-preserve-unknown-fields: true
                        description: The resources that the gang needs in order to start. Defaults to the requests of its first minAvailable pods.
                        type: object
                      priorityClass:
                        description: The gang's PriorityClass, for Volcano and Kueue.
                        type: string
                      queue:
                        description: The queue of Volcano, KAI or YuniKorn. It cannot be changed.
                        type: string
                        x-kubernetes-validations:
                        - message: is immutable; submit a new job
                          rule: self == oldSelf
                      scheduleTimeoutSeconds:
                        description: How long coscheduling or YuniKorn holds some of the gang's pods while it waits for the rest.
                        format: int32
                        type: integer
                    type: object
                  services:
                    description: PerReplica (the default) creates one headless Service for each pod, and PerJob creates one for the whole job. It cannot be changed.
                    type: string
                  sidecarGraceSeconds:
                    description: How long a pod's other containers get to finish after its main container has succeeded. Defaults to 30.
                    format: int64
                    type: integer
                  stallTimeoutSeconds:
                    description: Treat the job as hung once none of its trainers has written output or reported progress for this long. In a new job, this also turns on supervise.
                    format: int64
                    type: integer
                  startupDeadlineSeconds:
                    description: Fail the job if an attempt's pods have not all started this long after the operator was free to create them. Time in a gang scheduler's queue does not count.
                    format: int64
                    type: integer
                  supervise:
                    description: Run each trainer's command under a supervisor, so that a restart of the whole job keeps its pods and takes about a second. Init containers then do not run again, and the files in each pod stay. A supervisor also takes the stacks that show where a job hangs.
                    type: boolean
                  suspend:
                    description: While true, the job has no pods. Suspending does not use a retry.
                    type: boolean
                  ttlSecondsAfterFinished:
                    description: Delete the job this long after it ends. By default it is kept.
                    format: int32
                    type: integer
                type: object
                x-kubernetes-validations:
                - fieldPath: .managedBy
                  message: is immutable; submit a new job
                  rule: "(has(self.managedBy) && self.managedBy != '' ? self.managedBy : 'kubeflow.org/training-operator') == (has(oldSelf.managedBy) && oldSelf.managedBy != '' ? oldSelf.managedBy : 'kubeflow.org/training-operator')"
                - fieldPath: .restartScope
                  message: is immutable; submit a new job
                  rule: "(has(self.restartScope) && self.restartScope != '' ? self.restartScope : 'Replica') == (has(oldSelf.restartScope) && oldSelf.restartScope != '' ? oldSelf.restartScope : 'Replica')"
                - fieldPath: .services
                  message: is immutable; submit a new job
                  rule: "(has(self.services) && self.services != '' ? self.services : 'PerReplica') == (has(oldSelf.services) && oldSelf.services != '' ? oldSelf.services : 'PerReplica')"
              schedulerName:
                description: The scheduler of every pod whose template names none. Naming a gang scheduler turns on gang scheduling.
                type: string
              successPolicy:
                description: Which replicas must succeed for the job to succeed. By default a Master decides. A job with no Master needs every worker, or any one worker if it is elastic. For such a job, ChiefWorker needs only worker 0, and AllWorkers needs every worker. ChiefAndWorkers needs the Master and every worker.
                type: string
              ttlSecondsAfterFinished:
                description: The older spelling of runPolicy.ttlSecondsAfterFinished.
                format: int32
                type: integer
            required:
            - pytorchReplicaSpecs
            type: object
          status:
            description: The job's state, as the operator last saw it.
            properties:
              accelerators:
                description: How many accelerators the job holds, and has used. It is absent if the job has never held one.
                properties:
                  held:
                    description: How many accelerators the job holds.
                    format: int64
                    type: integer
                  seconds:
                    description: The accelerator-seconds that the job had used by the moment in `since`, or in all if it holds none.
                    format: int64
                    type: integer
                  since:
                    description: When the job began to hold that many accelerators.
                    format: date-time
                    type: string
                required:
                - seconds
                - held
                type: object
              avoidedNodes:
                description: Nodes that were lost, on which a rank hung, or on which the job failed twice. Later pods prefer other nodes.
                items:
                  type: string
                type: array
              completionTime:
                description: When the job was marked Succeeded or Failed.
                format: date-time
                type: string
              conditions:
                description: The states that the job has been in. The last entry is its present state.
                items:
                  description: Whether the job is in one state, and why.
                  properties:
                    lastTransitionTime:
                      description: When this condition's status last changed.
                      format: date-time
                      type: string
                    lastUpdateTime:
                      description: When anything in this entry last changed.
                      format: date-time
                      type: string
                    message:
                      description: The cause, in readable form.
                      type: string
                    reason:
                      description: The job's kind followed by what happened, such as TFJobSucceeded.
                      type: string
                    status:
                      description: "Whether the job is in this state: True or False."
                      type: string
                    type:
                      description: "The state: Created, Running, Restarting, Suspended, Succeeded or Failed."
                      type: string
                  required:
                  - type
                  - status
                  type: object
                type: array
              disruptions:
                description: The number of recoveries that did not count against backoffLimit, such as from evictions, lost or deleted pods, a change of size, and failures that a rule ignores.
                format: int32
                type: integer
              earlierMetrics:
                description: The last values of metrics that earlier reports had, and that the latest report lacks.
                items:
                  description: A number that the program reports.
                  properties:
                    name:
                      description: The metric's name, of at most 64 bytes.
                      type: string
                    value:
                      description: The metric's value, of at most 64 bytes.
                      type: string
                  required:
                  - name
                  - value
                  type: object
                type: array
              evidence:
                description: The name of a ConfigMap. It holds the last lines of the log of each fault in status.history, and the stacks of each hang.
                type: string
              history:
                description: The first fault and the latest ones, up to 10 in total.
                items:
                  description: One fault, recorded under the pod that caused it.
                  properties:
                    attempt:
                      description: The attempt that the pod belonged to, counting from 0.
                      format: int64
                      type: integer
                    cause:
                      description: One line that says what went wrong.
                      type: string
                    charged:
                      description: False if the fault was retried without counting against backoffLimit.
                      type: boolean
                    exitCode:
                      description: The exit code of the container that failed.
                      format: int32
                      type: integer
                    killedBeforeStopping:
                      description: A pod that was told to stop because of this fault, and was killed because it did not stop in time.
                      type: string
                    line:
                      description: Where in the user's code that rank was, such as data.py:21.
                      type: string
                    linesToCause:
                      description: The number of the line in the saved log at which the cause ends. It is set only if more lines follow.
                      format: int64
                      type: integer
                    log:
                      description: The key under which the end of the pod's log is saved, in the ConfigMap that status.evidence names.
                      type: string
                    node:
                      description: The node that the pod ran on.
                      type: string
                    pod:
                      description: The pod's name. It is empty if a job of several pods hung, and no rank stood out.
                      type: string
                    rank:
                      description: If the job hung, the rank that the others were waiting for.
                      format: int64
                      type: integer
                    reason:
                      description: Why the pod failed, such as Error, OOMKilled, Stalled or EvictionByEvictionAPI.
                      type: string
                    stacks:
                      description: The key under which the stacks of a hang are saved, in the same ConfigMap as the log.
                      type: string
                    time:
                      description: When the fault happened or, if that is unknown, when it was noticed.
                      format: date-time
                      type: string
                  required:
                  - attempt
                  - pod
                  - reason
                  - charged
                  type: object
                type: array
              lastFailure:
                description: The first pod to fail in the latest fault.
                properties:
                  container:
                    description: The container that failed.
                    type: string
                  exitCode:
                    description: The exit code of the container that failed.
                    format: int32
                    type: integer
                  message:
                    description: The program's last output, or the cause of the disruption.
                    type: string
                  node:
                    description: The node that the pod ran on.
                    type: string
                  pod:
                    description: The pod's name, which ends in its role and index. It is empty if a job of several pods hung, and no rank stood out.
                    type: string
                  reason:
                    description: Why the pod failed, such as Error, OOMKilled or EvictionByEvictionAPI.
                    type: string
                  time:
                    description: When the failure happened or, if that is unknown, when it was noticed.
                    format: date-time
                    type: string
                required:
                - pod
                - reason
                type: object
              lastReconcileTime:
                description: Only Kubeflow's operator writes this field.
                format: date-time
                type: string
              ledger:
                description: The operator's internal state, which lets it be restarted at any moment. Other programs should not rely on it.
                properties:
                  attempt:
                    description: The attempt for which the present generation of pods was created. Pods labelled with a lower number are deleted, and their exits are ignored.
                    format: int64
                    type: integer
                  backoff:
                    description: The delay before failed pods are replaced.
                    properties:
                      seconds:
                        description: The latest delay.
                        format: int64
                        type: integer
                      since:
                        description: When the series began.
                        format: date-time
                        type: string
                      until:
                        description: No pod is created before this time.
                        format: date-time
                        type: string
                    required:
                    - since
                    - until
                    - seconds
                    type: object
                  barrierSince:
                    description: When the latest restart in place began. It is set until the new attempt's programs may start.
                    format: date-time
                    type: string
                  charged:
                    additionalProperties:
                      format: int32
                      type: integer
                    description: How many container restarts have already been counted, by pod UID.
                    type: object
                  coupled:
                    description: Whether the trainers must restart together, as shown by one of them crashing after another was lost.
                    type: boolean
                  decidedTime:
                    description: When the job's success became certain. It is set while the job waits for sidecars.
                    format: date-time
                    type: string
                  dueTime:
                    description: When the operator became free to create this attempt's pods. It is set while the start-up deadline runs.
                    format: date-time
                    type: string
                  failed:
                    additionalProperties:
                      type: string
                    description: Replicas that failed, and do not run again.
                    type: object
                  fault:
                    description: The latest fault during which the other trainers were left running.
                    properties:
                      disruption:
                        description: Whether the pod was removed by the cluster or the operator.
                        type: boolean
                      excused:
                        additionalProperties:
                          type: string
                        description: The trainers whose next crash may be part of this fault.
                        type: object
                      lostPeer:
                        description: Whether the pod's log says only that it lost a peer.
                        type: boolean
                      pod:
                        description: The pod that failed or was lost.
                        type: string
                      returnTime:
                        description: When the disrupted replica ran again, by the API server's clock.
                        format: date-time
                        type: string
                      time:
                        description: When the fault happened, by the API server's clock.
                        format: date-time
                        type: string
                      uncountedSince:
                        description: When the operator put off counting this fault's retry. The retry is never counted if another trainer turns out to have caused the fault.
                        format: date-time
                        type: string
                    required:
                    - pod
                    type: object
                  outlived:
                    description: Whether pods were still alive when the job ended. If so, container restarts beyond those in `charged` happened after the end.
                    type: boolean
                  queue:
                    description: The job's Kueue queue. It is recorded once the operator has made the job wait for that queue.
                    properties:
                      demandHash:
                        description: A digest of what that Workload asks for.
                        type: string
                      name:
                        description: The LocalQueue that the job named last.
                        type: string
                      workloadUid:
                        description: The UID of the latest Workload that the operator created for the job.
                        type: string
                    required:
                    - name
                    type: object
                  restartsInPlace:
                    description: How many later attempts have begun in those pods.
                    format: int64
                    type: integer
                  retired:
                    description: UIDs of pods that have been accounted for and are being deleted.
                    items:
                      type: string
                    type: array
                  seen:
                    additionalProperties:
                      type: string
                    description: Replicas whose pod has been seen. If such a pod disappears, that counts as a disruption.
                    type: object
                  size:
                    description: How many trainers this attempt has in each role.
                    type: string
                  started:
                    description: Whether all of this attempt's pods have started. It is set only for a job with a start-up deadline.
                    type: boolean
                  succeeded:
                    additionalProperties:
                      type: string
                    description: Replicas that succeeded, and do not run again.
                    type: object
                  uncounted:
                    description: Whether the latest restart has yet to be counted. It uses no retry if an old pod turns out to have been lost.
                    type: boolean
                type: object
              message:
                description: A message that explains the reason field.
                type: string
              observedGeneration:
                description: The generation of the spec that this status describes.
                format: int64
                type: integer
              progress:
                description: The reported progress in readable form, such as 42%.
                type: string
              ready:
                description: The number of ready pods out of all replicas, such as 2/3.
                type: string
              reason:
                description: One word for why the job waits, or why it ended.
                type: string
              replicaStatuses:
                additionalProperties:
                  description: Counts of one role's replicas.
                  properties:
                    active:
                      description: Pods that are running, including those that are being stopped.
                      format: int32
                      type: integer
                    failed:
                      description: Replicas that failed and will not be retried.
                      format: int32
                      type: integer
                    labelSelector:
                      description: Only older releases of Kubeflow's operator write this field.
                      properties:
                        matchExpressions:
                          items:
                            properties:
                              key:
                                type: string
                              operator:
                                type: string
                              values:
                                items:
                                  type: string
                                type: array
                            required:
                            - key
                            - operator
                            type: object
                          type: array
                        matchLabels:
                          additionalProperties:
                            type: string
                          type: object
                      type: object
                    selector:
                      description: The label selector for this role's pods, which the scale subresource uses.
                      type: string
                    succeeded:
                      description: Replicas that succeeded, even if their pods are gone.
                      format: int32
                      type: integer
                  type: object
                description: Counts of replicas, by role.
                type: object
              restarts:
                description: The number of retries that counted against backoffLimit.
                format: int32
                type: integer
              silence:
                description: Present while a supervised job has written no output for a long time, which may mean that it has hung.
                properties:
                  ranks:
                    description: Where its ranks were when the silence was noticed.
                    type: string
                  since:
                    description: When the job last showed a sign of life.
                    format: date-time
                    type: string
                  stacks:
                    description: The key under which their stacks are saved, in the ConfigMap that status.evidence names.
                    type: string
                type: object
              startTime:
                description: When the operator was first free to create the job's pods, or was free to again after a suspension.
                format: date-time
                type: string
              state:
                description: The job's present state, which is the type of its last condition. You can select jobs by it with --field-selector.
                type: string
              stoppedReplicas:
                additionalProperties:
                  type: string
                description: The indices of the replicas, by role, that never finished although the job succeeded. Either clean-up stopped them, or they had no pod.
                type: object
              tfReplicaStatuses:
                additionalProperties:
                  description: Counts of one role's replicas.
                  properties:
                    active:
                      description: Pods that are running, including those that are being stopped.
                      format: int32
                      type: integer
                    failed:
                      description: Replicas that failed and will not be retried.
                      format: int32
                      type: integer
                    labelSelector:
                      description: Only older releases of Kubeflow's operator write this field.
                      properties:
                        matchExpressions:
                          items:
                            properties:
                              key:
                                type: string
                              operator:
                                type: string
                              values:
                                items:
                                  type: string
                                type: array
                            required:
                            - key
                            - operator
                            type: object
                          type: array
                        matchLabels:
                          additionalProperties:
                            type: string
                          type: object
                      type: object
                    selector:
                      description: The label selector for this role's pods, which the scale subresource uses.
                      type: string
                    succeeded:
                      description: Replicas that succeeded, even if their pods are gone.
                      format: int32
                      type: integer
                  type: object
                description: A copy of replicaStatuses, for a job submitted as v1alpha2.
                type: object
              timeLeft:
                description: The reported time left in readable form, such as 1h20m. It is set only while the job runs.
                type: string
              timeSpent:
                description: How the job spent its time.
                properties:
                  confirmedRecoveries:
                    description: How many of those recoveries are counted until the program showed that it worked again.
                    format: int32
                    type: integer
                  phase:
                    description: "What the job is doing now: Queued, Starting, Running or Recovering."
                    type: string
                  queuedSeconds:
                    description: The time spent suspended, or waiting for a queue, a quota or a node before the job first ran.
                    format: int64
                    type: integer
                  recoveries:
                    description: How many times the job has run again after a fault.
                    format: int32
                    type: integer
                  recoveringSeconds:
                    description: The time from each fault until the program showed that it worked again or, if it did not, until it was running.
                    format: int64
                    type: integer
                  recoveryStart:
                    description: When the latest recovery began. It is set while the job runs, and has yet to show that it works again.
                    format: date-time
                    type: string
                  runningSeconds:
                    description: The time spent training.
                    format: int64
                    type: integer
                  since:
                    description: When the current phase began. The time since then is not yet included in the totals.
                    format: date-time
                    type: string
                  startingSeconds:
                    description: The time spent creating pods, pulling images and waiting for peers.
                    format: int64
                    type: integer
                required:
                - queuedSeconds
                - startingSeconds
                - runningSeconds
                - recoveringSeconds
                type: object
              trainerStatus:
                description: The program's latest progress report, if runPolicy.reportProgress is true.
                properties:
                  estimatedRemainingSeconds:
                    description: The program's own estimate of the time that remains.
                    format: int32
                    type: integer
                  lastUpdatedTime:
                    description: When the report was stored.
                    format: date-time
                    type: string
                  metrics:
                    description: The numbers that the program reports, such as the loss and the step.
                    items:
                      description: A number that the program reports.
                      properties:
                        name:
                          description: The metric's name, of at most 64 bytes.
                          type: string
                        value:
                          description: The metric's value, of at most 64 bytes.
                          type: string
                      required:
                      - name
                      - value
                      type: object
                    type: array
                  progressPercentage:
                    description: How much of the work is done, from 0 to 100.
                    format: int32
                    type: integer
                type: object
            type: object
        required:
        - spec
        type: object
    selectableFields:
    - jsonPath: .status.state
    - jsonPath: .status.reason
    served: true
    storage: true
    subresources:
      scale:
        labelSelectorPath: .status.replicaStatuses.Worker.selector
        specReplicasPath: .spec.pytorchReplicaSpecs.Worker.replicas
        statusReplicasPath: .status.replicaStatuses.Worker.active
      status: {}
