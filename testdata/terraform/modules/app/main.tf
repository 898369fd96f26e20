variable "name" {}

variable "size" {
  type    = string
  default = 5
}

variable "settings" {
  type    = map(any)
  default = {}
}

variable "more" {
  default = {}
}

locals {
  extra = {
    name     = var.name
    size     = [var.size]
    settings = var.settings
    more     = var.more
    paths    = [path.module, path.root]
    files    = [file("terraform.tfvars"), templatefile("${path.module}/name.tftpl", { name = var.name })]
    tool     = local.tool
  }
}
