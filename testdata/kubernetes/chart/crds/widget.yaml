apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: widgets.example.com
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              required: [size, colour]
              properties:
                size: {type: integer, minimum: 1, maximum: 9}
                colour: {type: string, enum: [red, green], default: red}
                interval: {type: string, pattern: "^[0-9]+[smh]$"}
                cpu: {x-kubernetes-int-or-string: true}
                closed: {type: object}
                tags:
                  type: object
                  additionalProperties: {type: string}
                parts:
                  type: array
                  items:
                    type: object
                    required: [name]
                    properties:
                      name: {type: string}
                      sourceLabels: {type: array, items: {type: string}}
                open:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    inner:
                      type: object
                      properties:
                        known: {type: boolean}
