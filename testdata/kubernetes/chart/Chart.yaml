apiVersion: v2
name: copier
version: 1.0.0
description: Copies its values into objects of many kinds, so that a test can put anything in any field.
