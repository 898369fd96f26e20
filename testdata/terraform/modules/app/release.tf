resource "helm_release" "this" {
  name   = var.name
  chart  = "${path.module}/../../web"
  values = [yamlencode({ extra = local.extra })]
}
