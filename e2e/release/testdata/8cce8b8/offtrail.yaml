pipelines:
  - name: infra
    principal: arn:aws:iam::111122223333:role/ci/terraform-apply
    session: GitHubActions*
    assumed_by: ["repo:acme/infra:ref:refs/heads/main"]
controllers:
  - name: autoscaler
    principal: arn:aws:iam::111122223333:role/autoscaler
accounts:
  - name: production
    ids: ["111122223333"]
    approved: {terraform: ["~> 1.13.0"], provider: [6.14.1]}
mutes:
  - {resource: "*:role/labelled", field: "tags*"}
drift: {longest_exception: 9999d}
