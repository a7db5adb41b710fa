package eauth

import (
	"bytes"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"hash"
	"strconv"
	"strings"

	"github.com/go-crypt/x/crypt"
	"golang.org/x/crypto/bcrypt"
)

// Nothing can interrupt a hash, so these keep it within seconds.
const (
	maxBcryptCost = 17
	maxRounds     = 5_000_000
)

func hexDigest(algorithm, text string) string {
	h := map[string]func() hash.Hash{
		"md5": md5.New, "sha1": sha1.New, "sha224": sha256.New224, "sha256": sha256.New, "sha384": sha512.New384, "sha512": sha512.New,
	}[algorithm]()
	h.Write([]byte(text))
	return hex.EncodeToString(h.Sum(nil))
}

// matchesHtpasswd refuses a form that it does not know. Taking that for plain text would make the hash itself a password.
func matchesHtpasswd(stored, password string) (bool, error) {
	if encoded, ok := strings.CutPrefix(stored, "{SHA}"); ok {
		sum := sha1.Sum([]byte(password))
		return same(encoded, base64.StdEncoding.EncodeToString(sum[:])), nil
	}
	if parts := strings.Split(stored, "$"); len(parts) >= 4 && parts[0] == "" {
		salt, sum := []byte(parts[len(parts)-2]), parts[len(parts)-1]
		switch parts[1] {
		case "2a", "2b", "2y":
			if cost, err := bcrypt.Cost([]byte(stored)); err != nil || cost > maxBcryptCost {
				return false, errors.New("its bcrypt hash is damaged, or has a cost above 17")
			}
			return bcrypt.CompareHashAndPassword([]byte(stored), []byte(password)) == nil, nil
		case "1", "apr1":
			return same(sum, md5Crypt("$"+parts[1]+"$", []byte(password), salt)), nil
		case "5", "6":
			rounds, err := shaRounds(parts[2 : len(parts)-2])
			if err != nil {
				return false, err
			}
			algorithm := map[string]func() hash.Hash{"5": sha256.New, "6": sha512.New}[parts[1]]
			return same(sum, string(crypt.KeySHACrypt(algorithm, []byte(password), salt, rounds))), nil
		}
	}
	return false, errors.New("it is not a bcrypt, MD5, SHA-1, SHA-256 or SHA-512 hash; set it again with htpasswd -B")
}

func shaRounds(options []string) (int, error) {
	if len(options) == 0 {
		return 5000, nil
	}
	rounds, err := strconv.Atoi(strings.TrimPrefix(options[0], "rounds="))
	if err != nil || rounds < 1000 || rounds > maxRounds {
		return 0, errors.New("its rounds must be from 1000 to 5000000")
	}
	return rounds, nil
}

// md5Crypt is crypt(3)'s MD5 scheme. Apache's differs only in the prefix that it mixes in, which go-crypt does not let a caller set.
func md5Crypt(prefix string, password, salt []byte) string {
	digest := func(parts ...[]byte) []byte {
		sum := md5.Sum(bytes.Join(parts, nil))
		return sum[:]
	}
	start := [][]byte{password, []byte(prefix), salt, bytes.Repeat(digest(password, salt, password), len(password)/md5.Size+1)[:len(password)]}
	for bits := len(password); bits > 0; bits >>= 1 {
		if bits&1 == 1 {
			start = append(start, []byte{0})
		} else {
			start = append(start, password[:1])
		}
	}
	sum := digest(start...)
	for round := range 1000 {
		parts := [][]byte{sum, salt, password, password}
		if round%2 == 1 {
			parts[0], parts[3] = password, sum
		}
		if round%3 == 0 {
			parts[1] = nil
		}
		if round%7 == 0 {
			parts[2] = nil
		}
		sum = digest(parts...)
	}
	const alphabet = "./0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	var text []byte
	for _, group := range [][]int{{0, 6, 12}, {1, 7, 13}, {2, 8, 14}, {3, 9, 15}, {4, 10, 5}, {11}} {
		bits := 0
		for _, i := range group {
			bits = bits<<8 | int(sum[i])
		}
		for range len(group) + 1 {
			text, bits = append(text, alphabet[bits&63]), bits>>6
		}
	}
	return string(text)
}
