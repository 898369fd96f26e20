apiVersion: v2
name: traced
version: 1.0.0
