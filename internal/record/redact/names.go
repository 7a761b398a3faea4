package redact

import (
	"slices"
	"strings"
)

// secretEndings end the names of secret members, once case and punctuation are gone.
var secretEndings = []string{
	"token", "password", "passphrase", "passwd", "secret", "secretkey", "secretaccesskey", "privatekey",
	"secretstring", "secretbinary", "apikey", "activationcode", "base32stringseed", "qrcodepng",
	"samlassertion", "authenticationcode1", "authenticationcode2", "credentialvalue", "licensekey",
	"appkey", "applicationkey", "accountkey", "sharedkey", "signingkey", "routingkey", "connectionstring", "webhookurl",
}

// IsSecret reports whether a value with this name is one to remove.
func IsSecret(name string) bool {
	// A token's subject is not the token.
	return slices.ContainsFunc(endingsByLast[lastLetter(name)], func(ending string) bool { return endsIn(name, ending) }) && name != "subjectFromWebIdentityToken"
}

// identifies reports whether a member's value is the name of something. Its maker chose that, and
// could otherwise hide a role by naming it like a secret.
func identifies(key, value string) bool {
	isNamed := slices.ContainsFunc([]string{"name", "names", "namespace", "principalid", "groups"}, func(ending string) bool { return endsIn(key, ending) })
	return isNamed && !strings.ContainsAny(value, " \n")
}

var endingsByLast = func() (table [256][]string) {
	for _, ending := range secretEndings {
		table[lastLetter(ending)] = append(table[lastLetter(ending)], ending)
	}
	return table
}()

func isPunctuation(c byte) bool { return c == '_' || c == '-' || c == ' ' }

func lastLetter(s string) byte {
	for i := len(s) - 1; i >= 0; i-- {
		if !isPunctuation(s[i]) {
			return s[i] | 0x20
		}
	}
	return 0
}

func endsIn(name, ending string) bool {
	left := len(ending)
	for i := len(name) - 1; i >= 0 && left > 0; i-- {
		if name[i]|0x20 == ending[left-1] {
			left--
		} else if !isPunctuation(name[i]) {
			return false
		}
	}
	return left == 0
}
