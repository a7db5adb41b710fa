package job

import (
	"fmt"
	"strconv"
	"strings"
)

// BatchSize reads a count or a percentage of total. As in Salt, a share is rounded down, but never to 0.
func BatchSize(text string, total int) (int, error) {
	number, isShare := strings.CutSuffix(strings.TrimSpace(text), "%")
	if share, err := strconv.ParseFloat(number, 64); isShare && err == nil && share > 0 {
		return max(1, int(min(share, 100)*float64(total)/100)), nil
	}
	if count, err := strconv.Atoi(number); !isShare && err == nil && count > 0 {
		return count, nil
	}
	return 0, fmt.Errorf("the batch size %q is neither a count, such as 3, nor a share, such as 10%%", text)
}
