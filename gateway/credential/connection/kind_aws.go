package connection

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/oauth2"

	"portico/gateway/credential/oauth"
	"portico/gateway/credential/secret"
	"portico/gateway/credential/sigv4"
	"portico/gateway/fault"
	"portico/gateway/input"
)

// AWSSigV4 signs each request with an access key, or with a session of a role that the key assumes.
const AWSSigV4 Kind = "aws-sigv4"

var awsSigV4 = kindSpec{
	name: AWSSigV4, label: "AWS Signature Version 4",
	hint:     "For Bedrock AgentCore, Lambda function URLs and API Gateway.",
	required: []string{"accessKeyId", "secretAccessKey", "region", "service"},
	optional: []string{"sessionToken", "roleArn", "externalId", "tokenUrl", "tokenRelayId"},
	tidy:     (*Config).tidyAWS,
	check:    Config.checkAWS,
	fixedIf:  func(c Config) bool { return c.RoleARN == "" },
	proof:    func(c Config) secret.Proof { return sigv4.New(c.awsKeys(), c.Service, c.Region).Proof() },
	token: func(ctx context.Context, c Config, client oauth.Client, _ string) (*oauth2.Token, error) {
		client.TokenURL = cmp.Or(c.TokenURL, c.regionalSTS())
		return client.AssumeRole(ctx, oauth.Role{ARN: c.RoleARN, ExternalID: c.ExternalID, Region: c.Region, By: c.awsKeys()})
	},
	present: func(c Config, token string) secret.Proof {
		return sigv4.New(oauth.SessionKeys(token), c.Service, c.Region).Proof()
	},
}

var (
	awsHost = regexp.MustCompile(
		`(?:^|\.)([a-z0-9-]+)\.([a-z]{2,4}(?:-[a-z]+)+-\d+)\.(?:vpce\.)?(?:amazonaws\.com(?:\.cn)?|on\.aws|api\.aws)$`)
	awsWord    = regexp.MustCompile(`^[a-z0-9]+(-[a-z0-9]+)*$`)
	awsKeyID   = regexp.MustCompile(`^\w{1,128}$`)
	awsRoleARN = regexp.MustCompile(`^arn:aws[a-z-]*:iam::\d{12}:role/[!-~]{1,576}$`)
	// signingNames are for the services whose hosts are named otherwise.
	signingNames = map[string]string{"lambda-url": "lambda", "bedrock-runtime": "bedrock"}
)

func (c Config) awsKeys() sigv4.Keys {
	return sigv4.Keys{ID: c.AccessKeyID, Secret: c.SecretAccessKey, SessionToken: c.SessionToken}
}

func (c Config) regionalSTS() string {
	if strings.HasPrefix(c.Region, "cn-") {
		return "https://sts." + c.Region + ".amazonaws.com.cn/"
	}
	return "https://sts." + c.Region + ".amazonaws.com/"
}

// tidyAWS takes the region and the service from a host of AWS's own.
func (c *Config) tidyAWS() {
	c.Region, c.Service = input.Fold(c.Region), input.Fold(c.Service)
	service, region := awsScopeOf(c.ServiceURL)
	c.Service, c.Region = cmp.Or(c.Service, service), cmp.Or(c.Region, region)
}

// awsScopeOf is empty unless the address has a host of AWS's own.
func awsScopeOf(address string) (service, region string) {
	parsed, err := url.Parse(address)
	if err != nil {
		return "", ""
	}
	named := awsHost.FindStringSubmatch(strings.ToLower(parsed.Hostname()))
	if named == nil {
		return "", ""
	}
	service = strings.TrimSuffix(named[1], "-fips")
	return cmp.Or(signingNames[service], service), named[2]
}

// checkOneRegion refuses an origin at which AWS would refuse every signature.
func (c Config) checkOneRegion() error {
	for i, address := range slices.Concat([]string{c.ServiceURL}, c.FurtherOrigins) {
		if _, region := awsScopeOf(address); region != "" && region != c.Region {
			field := "furtherOrigins"
			if i == 0 {
				field = "region"
			}
			return fault.Invalid(field, "%s is in %s, and this connection signs for %s. A signature holds in one region, "+
				"so each needs a connection and an agent of its own.", address, region, c.Region)
		}
	}
	return nil
}

func (c Config) checkAWS() error {
	const forRole = "This is used only to assume a role. Enter roleArn, or leave this out."
	return errors.Join(
		require(awsKeyID.MatchString(c.AccessKeyID), "accessKeyId", "An access key ID is letters and digits, such as AKIA…"),
		require(awsWord.MatchString(c.Region), "region", "Enter a region's code, such as us-east-1."),
		require(awsWord.MatchString(c.Service), "service", "Enter the service's signing name, such as bedrock-agentcore."),
		require(c.RoleARN == "" || awsRoleARN.MatchString(c.RoleARN), "roleArn",
			"Enter a role's ARN, such as arn:aws:iam::123456789012:role/portico."),
		require(c.SessionToken != "" || !strings.HasPrefix(c.AccessKeyID, "ASIA"), "sessionToken",
			"A key whose ID begins with ASIA is temporary. Enter its session token too."),
		require(c.RoleARN != "" || c.ExternalID == "", "externalId", forRole),
		require(c.RoleARN != "" || c.TokenURL == "", "tokenUrl", forRole),
		secret.CheckOneLine("secretAccessKey", c.SecretAccessKey), secret.CheckOneLine("sessionToken", c.SessionToken),
		c.checkOneRegion(),
	)
}
