variable "regions" {}

variable "given" {}

variable "required" {
  default  = "default"
  nullable = false
}

module "app" {
  source   = "../app"
  for_each = var.regions
  name     = each.key
  size     = each.value
  more     = each.key == "north" ? { on = false, given = jsonencode(var.given), required = var.required } : {}
}
