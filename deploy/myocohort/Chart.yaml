apiVersion: v2
name: myocohort
description: One myocohort study as a RayJob, or a standing RayCluster to submit studies to. Needs KubeRay 1.7.
type: application
version: 0.4.0
appVersion: 0.4.0
annotations:
  rayVersion: 2.61.0
