apiVersion: v2
name: sample
version: 1.2.3+build
appVersion: "4.5"
description: What the expressions read.
keywords: [one, two]
annotations: {team: core}
maintainers: [{name: Ada, email: ada@example.invalid}]
dependencies: [{name: sub, version: 1.0.0}]
