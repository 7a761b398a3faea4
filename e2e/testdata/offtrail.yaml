pipelines:
  - name: infra
    principal: arn:aws:iam::123456789012:role/ci/terraform-apply
    session: GitHubActions*
alerts:
  subscriptions:
    - email: security@example.com
    - {sqs: "arn:aws:sqs:eu-west-1:123456789012:siem", format: ocsf, resources: ["*:role/payments-*"]}
    - {sqs: "arn:aws:sqs:eu-west-1:123456789012:checkout", for_teams: [checkout]}
teams:
  - {name: checkout, resources: ["*:role/checkout-*"]}
  - {name: ranking, resources: ["*:role/ranking-*"]}
deploy:
  region: eu-west-1 # not the home region, so that IAM's events must be forwarded
  organization: o-a1b2c3d4e5
kubernetes:
  clusters:
    - name: prod
    - {name: edge, region: us-east-1}
trust_material:
  - {name: konnect, secret: kong/cert, region: eu-west-1, role: "arn:aws:iam::123456789012:role/kong"}
