{{/* KubeRay selects its pods by the usual app.kubernetes.io labels, so ours has a name of its own. */}}
{{- define "myocohort.label" -}}
myocohort/release: {{ .Release.Name | quote }}
{{- end }}

{{- define "myocohort.restricted" -}}
allowPrivilegeEscalation: false
readOnlyRootFilesystem: true
capabilities:
  drop: [ALL]
{{- end }}

{{/* A pod. Takes the chart's root, `role` (head or worker) and `size` (cpus and memory). */}}
{{- define "myocohort.pod" -}}
{{- $values := .root.Values -}}
metadata:
  labels:
    {{- include "myocohort.label" .root | nindent 4 }}
  {{- if eq .role "head" }}
  {{- /* The run ends with the head, so its node is not to be drained merely to save one. */}}
  annotations:
    cluster-autoscaler.kubernetes.io/safe-to-evict: "false"
    karpenter.sh/do-not-disrupt: "true"
  {{- end }}
spec:
  {{- with $values.serviceAccountName }}
  serviceAccountName: {{ . | quote }}
  {{- end }}
  {{- /* Only the autoscaler, beside the head, calls Kubernetes. */}}
  automountServiceAccountToken: {{ eq .role "head" }}
  enableServiceLinks: false
  restartPolicy: Never
  {{- with $values.image.pullSecrets }}
  imagePullSecrets:
    {{- range . }}
    - name: {{ . | quote }}
    {{- end }}
  {{- end }}
  securityContext:
    runAsNonRoot: true
    runAsUser: 10001
    runAsGroup: 10001
    seccompProfile:
      type: RuntimeDefault
  containers:
    - name: ray-{{ .role }}
      image: {{ printf "%s:%s" $values.image.repository ($values.image.tag | default .root.Chart.AppVersion) | quote }}
      securityContext:
        {{- include "myocohort.restricted" . | nindent 8 }}
      resources:
        {{- $size := dict "cpu" (int .size.cpus | toString) "memory" .size.memory }}
        requests: {{ toJson $size }}
        limits: {{ toJson $size }}
      env:
        - name: POD_IP
          valueFrom:
            fieldRef:
              fieldPath: status.podIP
        {{- /* How long a job that is stopped has to record that. */}}
        - name: RAY_JOB_STOP_WAIT_TIME_S
          value: "60"
        {{- /* The autoscaler would ignore a request for more. */}}
        - name: MYOCOHORT_MOST_CPUS
          value: {{ mul $values.workers.max $values.workers.cpus | quote }}
        {{- with $values.s3 }}
        - name: AWS_REGION
          value: {{ .region | quote }}
        {{- if .endpoint }}
        - name: AWS_ENDPOINT_URL
          value: {{ .endpoint | quote }}
        {{- end }}
        {{- if .caConfigMap }}
        - name: AWS_CA_BUNDLE
          value: /etc/myocohort/ca.crt
        {{- end }}
        {{- if .cloudIdentity }}
        - name: MYOCOHORT_CLOUD_IDENTITY
          value: "1"
        {{- else if .credentialsSecret }}
        {{- range list "AWS_ACCESS_KEY_ID" "AWS_SECRET_ACCESS_KEY" }}
        - name: {{ . }}
          valueFrom:
            secretKeyRef:
              name: {{ $values.s3.credentialsSecret | quote }}
              key: {{ . }}
        {{- end }}
        {{- end }}
        {{- end }}
      volumeMounts:
        - name: scratch
          mountPath: /tmp
        {{- if $values.s3.caConfigMap }}
        - name: authority
          mountPath: /etc/myocohort
          readOnly: true
        {{- end }}
        {{- if $values.volume.claimName }}
        - name: studies
          mountPath: {{ $values.volume.mountPath | quote }}
        {{- end }}
  volumes:
    - name: scratch
      emptyDir: {}
    {{- with $values.s3.caConfigMap }}
    - name: authority
      configMap:
        name: {{ . | quote }}
        items: [{key: ca.crt, path: ca.crt}]
    {{- end }}
    {{- with $values.volume.claimName }}
    - name: studies
      persistentVolumeClaim:
        claimName: {{ . | quote }}
    {{- end }}
{{- end }}

{{- define "myocohort.cluster" -}}
rayVersion: {{ .Chart.Annotations.rayVersion | quote }}
authOptions:
  mode: token
  secretName: {{ .Values.tokenSecret | quote }}
enableInTreeAutoscaling: true
autoscalerOptions:
  version: v2
  idleTimeoutSeconds: {{ int .Values.workers.idleSeconds }}
  securityContext:
    {{- include "myocohort.restricted" . | nindent 4 }}
  resources:
    requests: {cpu: 500m, memory: 512Mi}
    limits: {cpu: 500m, memory: 512Mi}
  volumeMounts:
    - name: scratch
      mountPath: /tmp
headGroupSpec:
  serviceType: ClusterIP
  enableIngress: false
  rayStartParams:
    num-cpus: "0"
    node-ip-address: $(POD_IP)
  template:
    {{- include "myocohort.pod" (dict "root" . "role" "head" "size" .Values.head) | nindent 4 }}
workerGroupSpecs:
  - groupName: workers
    replicas: {{ int .Values.workers.min }}
    minReplicas: {{ int .Values.workers.min }}
    maxReplicas: {{ int .Values.workers.max }}
    rayStartParams:
      node-ip-address: $(POD_IP)
    template:
      {{- include "myocohort.pod" (dict "root" . "role" "worker" "size" .Values.workers) | nindent 6 }}
{{- end }}
