# Written by 'make generate'. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: mpijobs.kubeflow.org
spec:
  conversion:
    strategy: None
  group: kubeflow.org
  names:
    categories:
    - training
    kind: MPIJob
    listKind: MPIJobList
    plural: mpijobs
    singular: mpijob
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
    name: v2beta1
    schema:
      openAPIV3Schema:
        description: An MPI run, whose launcher reaches its workers over ssh.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: An MPI run, whose launcher reaches its workers over ssh.
            properties:
              launcherCreationPolicy:
                description: AtStartup (the default), or WaitForWorkersReady, which creates the launcher's pod last unless the job is a gang. Either way, its program starts only once the workers are ready.
                type: string
              mpiImplementation:
                description: OpenMPI (the default), Intel or MPICH. It decides the form of the hostfile, and the launcher's variables.
                type: string
              mpiReplicaSpecs:
                additionalProperties:
                  description: The replicas of one role.
                  properties:
                    replicas:
                      description: How many pods play this role. Defaults to 1, but to 0 for an MPIJob's workers.
                      format: int32
                      type: integer
                    restartPolicy:
                      description: Never, OnFailure, Always or ExitCode (retry codes from 128 up, fail on lower ones). The default, Never or OnFailure, depends on the kind of job.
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
                description: "The replicas of each role: one Launcher, and Worker. A pod's main container is the one that the annotation kubectl.kubernetes.io/default-container names, or else its first."
                type: object
              runLauncherAsWorker:
                description: Put the launcher first in the hostfile, so that it runs ranks too.
                type: boolean
              runPolicy:
                default: {}
                description: How the job is run, retried and cleaned up.
                properties:
                  activeDeadlineSeconds:
                    description: Fail the job this long after status.startTime. The clock starts again when the job is resumed.
                    format: int64
                    type: integer
                  backoffLimit:
                    description: How many retries the job gets in all, container restarts and pod replacements alike. Disruptions are free. By default there is no limit.
                    format: int32
                    type: integer
                  cleanPodGraceSeconds:
                    description: How long clean-up spares replicas that are still working after a success, or the failed pod after a failure. Defaults to 300 when cleanPodPolicy is left out, else 0.
                    format: int32
                    type: integer
                  cleanPodMaxGraceSeconds:
                    description: After a success, clean-up spares a replica for up to this long, if it has logged in the last cleanPodGraceSeconds. Defaults to 3600 when cleanPodPolicy and cleanPodGraceSeconds are both left out, else 0.
                    format: int32
                    type: integer
                  cleanPodPolicy:
                    description: "Which pods to delete when the job ends: Running (those that have not exited for good), All or None. Defaults to Running."
                    type: string
                  forceDeleteAfterSeconds:
                    description: Force-delete a pod that is still terminating this long after its grace period, as on a lost node. Off by default, because the pod's program may still be running.
                    format: int64
                    type: integer
                  lostNodeSeconds:
                    description: Replace a pod, for free, once its node has been unreachable for this long. Off by default, because the program may still be running on a node that is only cut off.
                    format: int64
                    type: integer
                  managedBy:
                    description: kueue.x-k8s.io/multikueue, or the name of Kubeflow's operator, which means this one and is the default. Immutable.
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
                              description: FailJob, Ignore (retry for free) or Count (retry, against backoffLimit).
                              type: string
                            onExitCodes:
                              description: Matches a pod in which a container exited with a non-zero code before any disruption began.
                              properties:
                                containerName:
                                  description: The container or init container to look at. By default, all of them.
                                  type: string
                                operator:
                                  description: In or NotIn.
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
                                    description: True (the default), False or Unknown.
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
                    description: Let the program report its progress to status.trainerStatus, as Hugging Face's Trainer does by itself.
                    type: boolean
                  restartScope:
                    description: "What restarts when a trainer fails or is lost: Replica, or Job, which also retries under Never. By default, trainers that cannot do without each other restart together, and others alone. Immutable."
                    type: string
                  schedulingPolicy:
                    description: Settings for a gang scheduler.
                    properties:
                      minAvailable:
                        description: How many pods must fit before any starts. Defaults to all of them.
                        format: int32
                        type: integer
                      minResources:
                        additionalProperties:
                          nullable: true
                          x-kubernetes-preserve-unknown-fields: true
                        description: What the gang needs to start. Defaults to the requests of its first minAvailable pods.
                        type: object
                      priorityClass:
                        description: The gang's PriorityClass, for Volcano and Kueue.
                        type: string
                      queue:
                        description: The Volcano queue. It cannot be changed.
                        type: string
                        x-kubernetes-validations:
                        - message: is immutable; submit a new job
                          rule: self == oldSelf
                      scheduleTimeoutSeconds:
                        description: How long coscheduling holds some of the gang's pods while it waits for the rest.
                        format: int32
                        type: integer
                    type: object
                  services:
                    description: PerReplica (the default) makes one headless Service for each pod, and PerJob one for the whole job. Immutable.
                    type: string
                  sidecarGraceSeconds:
                    description: How long a pod's other containers get to finish after its main container has succeeded. Defaults to 30.
                    format: int64
                    type: integer
                  stallTimeoutSeconds:
                    description: Treat the job as hung once none of its trainers has logged a line or reported progress for this long.
                    format: int64
                    type: integer
                  startupDeadlineSeconds:
                    description: Fail the job if an attempt's pods have not all started this long after they were due. Time in a gang queue does not count.
                    format: int64
                    type: integer
                  suspend:
                    description: While true, the job has no pods. Suspending costs no retry.
                    type: boolean
                  ttlSecondsAfterFinished:
                    description: Delete the job this long after it ends. By default it is kept.
                    format: int32
                    type: integer
                type: object
                x-kubernetes-validations:
                - fieldPath: .managedBy
                  message: is immutable; submit a new job
                  rule: "(has(self.managedBy) && self.managedBy != '' ? self.managedBy : 'kubeflow.org/mpi-operator') == (has(oldSelf.managedBy) && oldSelf.managedBy != '' ? oldSelf.managedBy : 'kubeflow.org/mpi-operator')"
                - fieldPath: .restartScope
                  message: is immutable; submit a new job
                  rule: "(has(self.restartScope) && self.restartScope != '' ? self.restartScope : '') == (has(oldSelf.restartScope) && oldSelf.restartScope != '' ? oldSelf.restartScope : '')"
                - fieldPath: .services
                  message: is immutable; submit a new job
                  rule: "(has(self.services) && self.services != '' ? self.services : '') == (has(oldSelf.services) && oldSelf.services != '' ? oldSelf.services : '')"
              schedulerName:
                description: The scheduler of every pod whose template names none. Naming a gang scheduler makes the job a gang.
                type: string
              slotsPerWorker:
                description: How many ranks the hostfile gives each worker. Defaults to 1.
                format: int32
                type: integer
              sshAuthMountPath:
                description: Where the job's ssh key is mounted. Defaults to /root/.ssh.
                type: string
              successPolicy:
                description: "By default the job succeeds when its chief does, or else when every worker does. ChiefWorker: with no chief, when worker 0 does. ChiefAndWorkers: when the chief and every worker do."
                type: string
            required:
            - mpiReplicaSpecs
            type: object
          status:
            description: The job as the operator last saw it.
            properties:
              avoidedNodes:
                description: Nodes that were lost, or on which the job failed twice. Its later pods prefer others.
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
                      description: When status last changed.
                      format: date-time
                      type: string
                    lastUpdateTime:
                      description: When anything in this entry last changed.
                      format: date-time
                      type: string
                    message:
                      description: The cause, for people.
                      type: string
                    reason:
                      description: The job's kind followed by what happened, such as TFJobSucceeded.
                      type: string
                    status:
                      description: True or False.
                      type: string
                    type:
                      description: Created, Running, Restarting, Suspended, Succeeded or Failed.
                      type: string
                  required:
                  - type
                  - status
                  type: object
                type: array
              disruptions:
                description: "Retries that were free: evictions, lost or deleted pods, and failures that a rule ignores."
                format: int32
                type: integer
              evidence:
                description: The ConfigMap that holds the ends of those faults' logs.
                type: string
              history:
                description: The first fault and the latest ones, 10 in all.
                items:
                  description: One fault, by the pod that caused it.
                  properties:
                    attempt:
                      description: The attempt that the pod belonged to, from 0.
                      format: int64
                      type: integer
                    cause:
                      description: The line that tells what went wrong.
                      type: string
                    charged:
                      description: False for a fault that was retried for free.
                      type: boolean
                    exitCode:
                      description: The exit code of the container that failed.
                      format: int32
                      type: integer
                    killedBeforeStopping:
                      description: A pod that was told to stop for this fault, and was killed before it had done so.
                      type: string
                    log:
                      description: The key of the end of its log, in the ConfigMap that status.evidence names.
                      type: string
                    node:
                      description: The node that it ran on.
                      type: string
                    pod:
                      description: The pod's name.
                      type: string
                    reason:
                      description: Such as Error, OOMKilled, Stalled or EvictionByEvictionAPI.
                      type: string
                    time:
                      description: When it happened, or else when it was noticed.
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
                    description: The program's last words, or the cause of the disruption.
                    type: string
                  node:
                    description: The node that it ran on.
                    type: string
                  pod:
                    description: The pod's name, which ends in its role and index.
                    type: string
                  reason:
                    description: Such as Error, OOMKilled or EvictionByEvictionAPI.
                    type: string
                  time:
                    description: When it happened, or else when it was noticed.
                    format: date-time
                    type: string
                required:
                - pod
                - reason
                type: object
              lastReconcileTime:
                description: Written only by Kubeflow's operator.
                format: date-time
                type: string
              ledger:
                description: The operator's memory, which lets it stop at any moment. Not for other programs.
                properties:
                  attempt:
                    description: Rises when all pods are stopped together. Pods labelled with a lower number are deleted and never judged.
                    format: int64
                    type: integer
                  backoff:
                    description: The delay between replacements.
                    properties:
                      seconds:
                        description: The latest delay.
                        format: int64
                        type: integer
                      since:
                        description: When the run began.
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
                  charged:
                    additionalProperties:
                      format: int32
                      type: integer
                    description: Container restarts already charged, by pod UID.
                    type: object
                  coupled:
                    description: Whether one trainer's crash after the loss of another has shown that they must restart together.
                    type: boolean
                  decidedTime:
                    description: When the job's success became certain, while it waits for sidecars.
                    format: date-time
                    type: string
                  dueTime:
                    description: When this attempt's pods became due, while the start-up deadline runs.
                    format: date-time
                    type: string
                  failed:
                    additionalProperties:
                      type: string
                    description: Replicas that failed, and do not run again.
                    type: object
                  fault:
                    description: The latest fault that the other trainers were left running through.
                    properties:
                      disruption:
                        description: Whether the cluster or the operator took the pod away.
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
                        description: When the replica that was taken away ran again, by the API server's clock.
                        format: date-time
                        type: string
                      time:
                        description: When, by the API server's clock.
                        format: date-time
                        type: string
                      uncountedSince:
                        description: Since when its retry has waited to be counted. It never is, if another trainer turns out to have caused it.
                        format: date-time
                        type: string
                    required:
                    - pod
                    type: object
                  outlived:
                    description: Whether the job ended with pods that still lived. Restarts beyond those in charged have then come after its end.
                    type: boolean
                  queue:
                    description: The job's queue, once the operator has held the job for it.
                    properties:
                      demandHash:
                        description: A digest of what that Workload asks for.
                        type: string
                      name:
                        description: The LocalQueue that the job named last.
                        type: string
                      workloadUid:
                        description: The UID of the latest Workload that the operator made for it.
                        type: string
                    required:
                    - name
                    type: object
                  retired:
                    description: UIDs of pods that have been accounted for and are being deleted.
                    items:
                      type: string
                    type: array
                  seen:
                    additionalProperties:
                      type: string
                    description: Replicas whose pod has been seen, so that its absence is a disruption.
                    type: object
                  size:
                    description: How many trainers this attempt has in each role.
                    type: string
                  started:
                    description: Whether all of this attempt's pods have started.
                    type: boolean
                  succeeded:
                    additionalProperties:
                      type: string
                    description: Replicas that succeeded, and do not run again.
                    type: object
                  uncounted:
                    description: Whether the latest restart has yet to be counted. It is free if an old pod turns out to have been lost.
                    type: boolean
                type: object
              message:
                description: The detail behind reason.
                type: string
              observedGeneration:
                description: The generation of the spec that this status describes.
                format: int64
                type: integer
              progress:
                description: Its percentage for people, such as 42%.
                type: string
              ready:
                description: Ready pods out of all replicas, such as 2/3.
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
                      description: Written only by older releases of Kubeflow's operator.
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
                      description: Selects this role's pods, for the scale subresource.
                      type: string
                    succeeded:
                      description: Replicas that succeeded, even if their pods are gone.
                      format: int32
                      type: integer
                  type: object
                description: Counts of replicas, by role.
                type: object
              restarts:
                description: Retries charged against backoffLimit.
                format: int32
                type: integer
              startTime:
                description: When the job's pods first became due, or became due again after a suspension.
                format: date-time
                type: string
              state:
                description: The type of the last condition, for --field-selector.
                type: string
              stoppedReplicas:
                additionalProperties:
                  type: string
                description: "The indices of the replicas, by role, that never finished although the job succeeded: clean-up stopped them, or they had no pod."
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
                      description: Written only by older releases of Kubeflow's operator.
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
                      description: Selects this role's pods, for the scale subresource.
                      type: string
                    succeeded:
                      description: Replicas that succeeded, even if their pods are gone.
                      format: int32
                      type: integer
                  type: object
                description: A copy of replicaStatuses, for a job submitted as v1alpha2.
                type: object
              timeLeft:
                description: Its estimate for people, such as 1h20m, while the job runs.
                type: string
              timeSpent:
                description: Where the job's time went.
                properties:
                  phase:
                    description: "What the job is doing now: Queued, Starting, Running or Recovering."
                    type: string
                  queuedSeconds:
                    description: Suspended, or waiting for a queue, a quota or a node before it first ran.
                    format: int64
                    type: integer
                  recoveringSeconds:
                    description: From a fault until the job runs again.
                    format: int64
                    type: integer
                  runningSeconds:
                    description: Training.
                    format: int64
                    type: integer
                  since:
                    description: When that began. The time since then has yet to be added.
                    format: date-time
                    type: string
                  startingSeconds:
                    description: Creating pods, pulling images and waiting for peers.
                    format: int64
                    type: integer
                required:
                - queuedSeconds
                - startingSeconds
                - runningSeconds
                - recoveringSeconds
                type: object
              trainerStatus:
                description: The program's latest report, under runPolicy.reportProgress.
                properties:
                  estimatedRemainingSeconds:
                    description: The program's own estimate.
                    format: int32
                    type: integer
                  lastUpdatedTime:
                    description: When the report was stored.
                    format: date-time
                    type: string
                  metrics:
                    description: Such as the loss and the step.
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
                    type: array
                  progressPercentage:
                    description: From 0 to 100.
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
        specReplicasPath: .spec.mpiReplicaSpecs.Worker.replicas
        statusReplicasPath: .status.replicaStatuses.Worker.active
      status: {}
